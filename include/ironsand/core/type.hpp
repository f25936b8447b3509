#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "ironsand/core/bf16.hpp"

namespace ironsand {

enum class DType : std::uint8_t {
  i1,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f16,
  bf16,
  f32,
  f64,
  index,       ///< A traced loop variable.
  bfp16ebs8,   ///< A block of 8 mantissas and their exponent: 9 bytes.
  bfp16ebs16,  ///< A block of 16 mantissas and their exponent: 17 bytes.
};

std::int64_t size_of(DType dtype);
/// NumPy's name where it has one: "int32", "bfloat16".
std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

namespace detail {

enum class NumberKind : std::uint8_t { integer, unsigned_integer, real, block };

struct DTypeRow {
  std::string_view name;
  std::int64_t bytes;
  NumberKind kind;
};

/// One row for each dtype, in their order. Design files store that order, so it only ever grows.
inline constexpr std::array<DTypeRow, 16> dtype_rows = {{
    {"bool", 1, NumberKind::integer},
    {"int8", 1, NumberKind::integer},
    {"int16", 2, NumberKind::integer},
    {"int32", 4, NumberKind::integer},
    {"int64", 8, NumberKind::integer},
    {"uint8", 1, NumberKind::unsigned_integer},
    {"uint16", 2, NumberKind::unsigned_integer},
    {"uint32", 4, NumberKind::unsigned_integer},
    {"uint64", 8, NumberKind::unsigned_integer},
    {"float16", 2, NumberKind::real},
    {"bfloat16", 2, NumberKind::real},
    {"float32", 4, NumberKind::real},
    {"float64", 8, NumberKind::real},
    {"index", 8, NumberKind::integer},
    {"v8bfp16ebs8", 9, NumberKind::block},
    {"v16bfp16ebs16", 17, NumberKind::block},
}};

constexpr const DTypeRow& row_of(DType dtype) {
  return dtype_rows[static_cast<std::size_t>(dtype)];
}

}  // namespace detail

constexpr bool is_float(DType dtype) {
  return detail::row_of(dtype).kind == detail::NumberKind::real;
}
constexpr bool is_unsigned(DType dtype) {
  return detail::row_of(dtype).kind == detail::NumberKind::unsigned_integer;
}
constexpr bool is_integer(DType dtype) {
  return is_unsigned(dtype) || detail::row_of(dtype).kind == detail::NumberKind::integer;
}

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::i1;
  } else if constexpr (std::is_integral_v<T>) {
    constexpr std::array with_sign = {DType::i8, DType::i16, DType::i32, DType::i64};
    constexpr std::array without_sign = {DType::u8, DType::u16, DType::u32, DType::u64};
    return (std::is_signed_v<T> ? with_sign : without_sign)[std::countr_zero(sizeof(T))];
  } else if constexpr (std::is_same_v<T, bf16>) {
    return DType::bf16;
  } else {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "T has no DType");
    return std::is_same_v<T, float> ? DType::f32 : DType::f64;
  }
}

using Shape = std::vector<std::int64_t>;

/// The most elements that a shape may have, so that sizes in bytes cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 48;

/// The product of the extents. Throws on a negative extent or more than `max_elements`.
std::int64_t elements_of(const Shape& shape);

/// A row-major array, or a scalar when the shape is empty.
struct Type {
  DType dtype = DType::i32;
  Shape shape = {};

  bool is_scalar() const { return shape.empty(); }
  std::int64_t elements() const { return elements_of(shape); }
  std::int64_t bytes() const { return elements() * size_of(dtype); }
  /// "int32" or "int32[4, 64]".
  std::string text() const;
  bool operator==(const Type&) const = default;
};

/// `array_of<bf16>(64, 64)`.
template <class T, class... Extents>
Type array_of(std::int64_t first, Extents... rest) {
  return {dtype_of<T>(), {first, static_cast<std::int64_t>(rest)...}};
}

template <class T>
Type scalar_of() {
  return {dtype_of<T>()};
}

}  // namespace ironsand
