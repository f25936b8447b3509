#include "core/scalar.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "core/fail.hpp"

namespace ironsand {
namespace {

#if defined(__aarch64__)
using Half = __fp16;  // GCC 12 has no _Float16 there.
#else
using Half = _Float16;
#endif

template <class T>
T read_as(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write_as(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

std::int64_t truncate_saturating(double value, DType to) {
  constexpr double limit = 0x1p63;
  if (std::isnan(value)) return 0;
  if (to == DType::u64 && value >= limit) {
    return value < 2 * limit ? static_cast<std::int64_t>(static_cast<std::uint64_t>(value)) : -1;
  }
  if (value >= limit) return std::numeric_limits<std::int64_t>::max();
  if (value < -limit) return std::numeric_limits<std::int64_t>::min();
  return static_cast<std::int64_t>(value);
}

[[noreturn]] void reject_block_dtype(DType dtype) {
  reject<TypeError>(Location::unknown(), "an element of {} is a block, not a number",
                    name_of(dtype));
}

}  // namespace

std::int64_t wrap_to(DType dtype, std::int64_t value) {
  if (dtype == DType::i1) return value & 1;
  const auto unused_bits = 64 - 8 * size_of(dtype);
  const std::uint64_t raised = static_cast<std::uint64_t>(value) << unused_bits;
  return is_unsigned(dtype) ? static_cast<std::int64_t>(raised >> unused_bits)
                            : static_cast<std::int64_t>(raised) >> unused_bits;
}

double round_to(DType dtype, double value) {
  switch (dtype) {
    case DType::f16:
      return static_cast<double>(static_cast<Half>(value));
    case DType::bf16:
      return bf16(static_cast<float>(value));
    case DType::f32:
      return static_cast<float>(value);
    default:
      return value;
  }
}

Scalar convert(Scalar value, DType from, DType to) {
  if (is_float(from)) {
    if (is_float(to)) return {.real = round_to(to, value.real)};
    return {.integer = wrap_to(to, truncate_saturating(value.real, to))};
  }
  if (!is_float(to)) return {.integer = wrap_to(to, value.integer)};
  const double real = from == DType::u64
                          ? static_cast<double>(static_cast<std::uint64_t>(value.integer))
                          : static_cast<double>(value.integer);
  return {.real = round_to(to, real)};
}

Scalar load_scalar(DType dtype, const std::byte* address) {
  switch (dtype) {
    case DType::i8:
      return {.integer = read_as<std::int8_t>(address)};
    case DType::i16:
      return {.integer = read_as<std::int16_t>(address)};
    case DType::i32:
      return {.integer = read_as<std::int32_t>(address)};
    case DType::i1:
    case DType::u8:
      return {.integer = read_as<std::uint8_t>(address)};
    case DType::u16:
      return {.integer = read_as<std::uint16_t>(address)};
    case DType::u32:
      return {.integer = read_as<std::uint32_t>(address)};
    case DType::i64:
    case DType::u64:
    case DType::index:
      return {.integer = read_as<std::int64_t>(address)};
    case DType::f16:
      return {.real = static_cast<double>(read_as<Half>(address))};
    case DType::bf16:
      return {.real = read_as<bf16>(address)};
    case DType::f32:
      return {.real = read_as<float>(address)};
    case DType::f64:
      return {.real = read_as<double>(address)};
    default:
      reject_block_dtype(dtype);
  }
}

void store_scalar(DType dtype, std::byte* address, Scalar value) {
  switch (dtype) {
    case DType::i1:
    case DType::i8:
    case DType::u8:
      return write_as(address, static_cast<std::uint8_t>(value.integer));
    case DType::i16:
    case DType::u16:
      return write_as(address, static_cast<std::uint16_t>(value.integer));
    case DType::i32:
    case DType::u32:
      return write_as(address, static_cast<std::uint32_t>(value.integer));
    case DType::i64:
    case DType::u64:
    case DType::index:
      return write_as(address, value.integer);
    case DType::f16:
      return write_as(address, static_cast<Half>(value.real));
    case DType::bf16:
      return write_as(address, bf16(static_cast<float>(value.real)));
    case DType::f32:
      return write_as(address, static_cast<float>(value.real));
    case DType::f64:
      return write_as(address, value.real);
    default:
      reject_block_dtype(dtype);
  }
}

}  // namespace ironsand
