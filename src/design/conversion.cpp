#include "design/conversion.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "core/scalar.hpp"
#include "ironsand/device/options.hpp"

namespace ironsand {
namespace {

/// A long double holds every 64-bit integer and every double exactly.
long double exact_value(Scalar value, DType dtype) {
  if (is_float(dtype)) return value.real;
  if (dtype == DType::u64) return static_cast<std::uint64_t>(value.integer);
  return value.integer;
}

std::string number_text(Scalar value, DType dtype) {
  if (is_float(dtype)) return fmt::format("{}", value.real);
  if (dtype == DType::u64) return std::to_string(static_cast<std::uint64_t>(value.integer));
  return std::to_string(value.integer);
}

bool survives_conversion(Scalar value, DType from, DType to) {
  const long double before = exact_value(value, from);
  const long double after = exact_value(convert(value, from, to), to);
  return is_float(to) ? std::isfinite(after) || !std::isfinite(before) : after == before;
}

bool is_bit_pattern_of(std::int64_t value, DType dtype) {
  const std::int64_t bits = 8 * size_of(dtype);
  if (!is_integer(dtype) || dtype == DType::i1) return false;
  return bits == 64 || value >> bits == 0 || value >> (bits - 1) == -1;
}

bool is_number_type(DType dtype) { return is_integer(dtype) || is_float(dtype); }

}  // namespace

void warn_unless_strict(Diagnostic diagnostic) {
  if (Options::from_environment().strict) throw Error(std::move(diagnostic));
  diagnostic.severity = Severity::warning;
  report(diagnostic);
}

void check_constant(const Operand& operand, DType dtype, ConstantUse use) {
  if (!is_number_type(dtype)) return;
  Scalar value{};
  DType from = DType::f64;
  if (const auto* integer = std::get_if<std::int64_t>(&operand.held)) {
    // An operand holds a large unsigned number as the signed one of the same bits.
    if ((use == ConstantUse::bits || dtype == DType::u64) && is_bit_pattern_of(*integer, dtype)) {
      return;
    }
    value = {.integer = *integer};
    from = DType::i64;
  } else if (const auto* real = std::get_if<double>(&operand.held)) {
    // The tracer refuses a fraction for an integer.
    if (!is_float(dtype) && *real != std::trunc(*real)) return;
    value = {.real = *real};
  } else {
    return;
  }
  if (survives_conversion(value, from, dtype)) return;
  warn_unless_strict({Kind::invalid,
                      operand.where,
                      fmt::format("{} does not fit {}, and becomes {}", number_text(value, from),
                                  name_of(dtype), number_text(convert(value, from, dtype), dtype)),
                      {{operand.where,
                        "a constant takes the type of the value or memory that it meets; use a "
                        "wider type there"}}});
}

Tensor checked_cast(const Tensor& tensor, DType dtype, std::string_view what, Location where) {
  Tensor result = tensor.cast(dtype);
  const DType from = tensor.dtype();
  // A table of signed bytes is often given as unsigned ones, and the reverse. No bit is lost.
  if (from == dtype || (is_integer(from) && is_integer(dtype) && size_of(from) == size_of(dtype))) {
    return result;
  }
  for (std::int64_t i = 0; i < tensor.elements(); ++i) {
    const Scalar value = load_scalar(from, tensor.data() + i * size_of(from));
    if (survives_conversion(value, from, dtype)) continue;
    warn_unless_strict({Kind::invalid, where,
                        fmt::format("element {} of {} is {}, which does not fit {}, and becomes {}",
                                    i, what, number_text(value, from), name_of(dtype),
                                    number_text(convert(value, from, dtype), dtype))});
    break;
  }
  return result;
}

bool is_misread(DType given, DType expected) {
  if (given == expected || !is_number_type(given) || !is_number_type(expected)) return false;
  // No program packs anything in NumPy's default type.
  if (given == DType::f64) return true;
  // NumPy has no bfloat16 of its own, so programs carry its bits in 16-bit integers.
  if (expected == DType::bf16 && is_integer(given)) return false;
  return size_of(given) == size_of(expected) && (is_float(given) || is_float(expected));
}

}  // namespace ironsand
