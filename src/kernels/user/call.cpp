#include "kernels/user/call.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::user_kernels {
namespace {

std::int64_t argument_word(Scalar value, DType declared, DType taken) {
  std::int64_t bits = value.integer;
  if (is_float(declared)) {
    bits = 0;
    store_scalar(declared, reinterpret_cast<std::byte*>(&bits), value);
  }
  if (taken == DType::i1) return bits != 0 ? 1 : 0;
  return is_float(taken) ? bits : wrap_to(taken, bits);
}

Diagnostic signature_mismatch(const Kernel& kernel, const Function& function, std::string message) {
  return {Kind::signature,
          kernel.where(),
          std::move(message),
          {{function.where.location_or(kernel.where()),
            fmt::format("'{}' is defined here", kernel.symbol())}}};
}

/// Bytes may stand for anything, a sign changes no bit, and 16-bit integers often carry bfloat16.
bool is_other_element(DType declared, DType taken) {
  if (size_of(declared) == 1 || size_of(taken) == 1 || declared == taken) return false;
  if (size_of(declared) != size_of(taken) || (is_float(declared) && is_float(taken))) return true;
  return is_float(declared) != is_float(taken) && size_of(declared) > 2;
}

/// Throws an error, or returns a warning.
std::optional<Diagnostic> check_parameter(const Kernel& kernel, const Function& function,
                                          std::size_t index) {
  const Type& declared = kernel.parameters()[index];
  const Parameter& taken = function.parameters[index];
  const auto mismatch = [&](std::string_view what) {
    return signature_mismatch(
        kernel, function,
        fmt::format("argument {} of kernel '{}' is declared as {}, but the function takes {}",
                    index + 1, kernel.symbol(), declared.text(), what));
  };
  if (taken.form == Parameter::Form::other) throw Error(mismatch("neither a pointer nor a number"));
  if (taken.is_pointer()) {
    if (declared.is_scalar()) throw Error(mismatch("a pointer"));
    if (taken.form == Parameter::Form::pointer || !is_other_element(declared.dtype, taken.dtype)) {
      return std::nullopt;
    }
    return mismatch(
        fmt::format("a pointer to {}, and gets the bits unconverted", name_of(taken.dtype)));
  }
  if (!declared.is_scalar()) throw Error(mismatch(name_of(taken.dtype)));
  if (declared.dtype == taken.dtype || !(is_float(declared.dtype) || is_float(taken.dtype))) {
    return std::nullopt;
  }
  // A core has one kind of register, so the device runs this too.
  return mismatch(fmt::format("{}, and gets the bits unconverted", name_of(taken.dtype)));
}

}  // namespace

std::vector<Parameter> declared_parameters(const Kernel& kernel) {
  std::vector<Parameter> parameters;
  for (const Type& type : kernel.parameters()) {
    parameters.push_back(
        {type.is_scalar() ? Parameter::Form::number : Parameter::Form::pointer, type.dtype});
  }
  return parameters;
}

CallPlan::CallPlan(const Kernel& kernel, const Function& function) {
  const std::vector<Type>& declared = kernel.parameters();
  if (declared.size() > most_arguments) {
    fail(Kind::signature, kernel.where(), "kernel '{}' has {} arguments, and the most is {}",
         kernel.symbol(), declared.size(), most_arguments);
  }
  const std::vector<Parameter> parameters =
      function.is_described ? function.parameters : declared_parameters(kernel);
  if (parameters.size() != declared.size()) {
    throw Error(signature_mismatch(
        kernel, function,
        fmt::format("kernel '{}' is declared with {}, but the function takes {}", kernel.symbol(),
                    counted(std::ssize(declared), "argument"), parameters.size())));
  }
  for (std::size_t i = 0; i < declared.size(); ++i) {
    if (function.is_described) {
      if (auto warning = check_parameter(kernel, function, i)) warnings_.push_back(*warning);
    }
    const DType dtype = declared[i].dtype;
    const bool is_verbatim =
        parameters[i].is_pointer() ||
        (is_integer(dtype) && is_integer(parameters[i].dtype) && parameters[i].dtype != DType::i1);
    if (!is_verbatim) conversions_.push_back({i, dtype, parameters[i].dtype});
  }
  count_ = declared.size();
}

const Scalar* CallPlan::words_for(const Scalar* arguments, Words& room) const {
  if (conversions_.empty()) return arguments;
  std::copy_n(arguments, count_, room.begin());
  for (const auto& [position, declared, taken] : conversions_) {
    room[position].integer = argument_word(arguments[position], declared, taken);
  }
  return room.data();
}

}  // namespace ironsand::user_kernels
