#include "kernels/user/call.hpp"

#include <array>
#include <bit>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::user_kernels {
namespace {

// Both conventions fill the two kinds of register independently, put what is left on the stack
// in words, and ignore arguments that the callee lacks. So one function type can call any kernel.
#if defined(__x86_64__)
constexpr std::size_t integer_registers = 6;
#elif defined(__aarch64__)
constexpr std::size_t integer_registers = 8;
#else
#error "calling kernels is written for x86-64 and AArch64"
#endif
constexpr std::size_t registers = integer_registers + 8;

template <std::size_t slot>
using SlotType =
    std::conditional_t<(slot >= integer_registers && slot < registers), double, std::uint64_t>;

template <std::size_t... slots>
void call_with(void* function, const std::uint64_t* words, std::index_sequence<slots...>) {
  reinterpret_cast<void (*)(SlotType<slots>...)>(function)(
      std::bit_cast<SlotType<slots>>(words[slots])...);
}

std::uint64_t argument_word(Scalar value, DType declared, DType taken) {
  std::int64_t bits = value.integer;
  if (is_float(declared)) {
    bits = 0;
    store_scalar(declared, reinterpret_cast<std::byte*>(&bits), value);
  }
  if (taken == DType::i1) return bits != 0;
  return is_float(taken) ? bits : wrap_to(taken, bits);
}

Location place_of(const Function& function) { return Location::at(function.file, function.line); }

Diagnostic signature_mismatch(const Kernel& kernel, const Function& function, std::string message) {
  return {Kind::signature,
          kernel.where(),
          std::move(message),
          {{place_of(function), fmt::format("'{}' is defined here", kernel.symbol())}}};
}

void check_parameter(const Kernel& kernel, const Function& function, std::size_t index) {
  const Type& declared = kernel.parameters()[index];
  const Parameter& taken = (*function.parameters)[index];
  const auto mismatch = [&](std::string_view what) {
    return signature_mismatch(
        kernel, function,
        fmt::format("argument {} of kernel '{}' is declared as {}, but the function takes {}",
                    index + 1, kernel.symbol(), declared.text(), what));
  };
  if (taken.form == Parameter::Form::other) throw Error(mismatch("neither a pointer nor a number"));
  if (taken.form == Parameter::Form::pointer) {
    if (declared.is_scalar()) throw Error(mismatch("a pointer"));
    return;
  }
  if (!declared.is_scalar()) throw Error(mismatch(name_of(taken.dtype)));
  if (declared.dtype != taken.dtype && (is_float(declared.dtype) || is_float(taken.dtype))) {
    // A core has one kind of register, so the device runs this too.
    Diagnostic warning =
        mismatch(fmt::format("{}, and gets the bits unconverted", name_of(taken.dtype)));
    warning.severity = Severity::warning;
    report(warning);
  }
}

}  // namespace

CallPlan::CallPlan(const Kernel& kernel, const Function& function) {
  const std::vector<Type>& declared = kernel.parameters();
  if (declared.size() > most_arguments) {
    fail(Kind::signature, kernel.where(), "kernel '{}' has {} arguments, and the most is {}",
         kernel.symbol(), declared.size(), most_arguments);
  }
  if (function.parameters && function.parameters->size() != declared.size()) {
    throw Error(signature_mismatch(
        kernel, function,
        fmt::format("kernel '{}' is declared with {}, but the function takes {}", kernel.symbol(),
                    counted(std::ssize(declared), "argument"), function.parameters->size())));
  }
  std::size_t next_integer = 0;
  std::size_t next_float = integer_registers;
  std::size_t next_stack = registers;
  for (std::size_t i = 0; i < declared.size(); ++i) {
    using enum Parameter::Form;
    const DType dtype = declared[i].dtype;
    Parameter taken{declared[i].is_scalar() ? number : pointer, dtype};
    if (function.parameters) {
      check_parameter(kernel, function, i);
      taken = (*function.parameters)[i];
    }
    const bool in_float = taken.form == number && is_float(taken.dtype);
    std::size_t& next = in_float ? next_float : next_integer;
    const std::size_t slot =
        next < (in_float ? registers : integer_registers) ? next++ : next_stack++;
    const bool is_verbatim =
        taken.form == pointer || (taken.dtype == dtype && is_integer(dtype) && dtype != DType::i1);
    arguments_.push_back({is_verbatim, dtype, taken.dtype, slot});
  }
  uses_stack_ = next_stack != registers;
}

void CallPlan::call(void* function, const Scalar* arguments) const {
  std::array<std::uint64_t, registers + most_arguments> words;
  std::fill_n(words.begin(), registers, 0);
  if (uses_stack_) words.fill(0);
  for (const Argument& argument : arguments_) {
    const Scalar value = *arguments++;
    words[argument.slot] = argument.is_verbatim
                               ? std::bit_cast<std::uint64_t>(value)
                               : argument_word(value, argument.declared, argument.taken);
  }
  if (uses_stack_) {
    call_with(function, words.data(), std::make_index_sequence<registers + most_arguments>());
  } else {
    call_with(function, words.data(), std::make_index_sequence<registers>());
  }
}

}  // namespace ironsand::user_kernels
