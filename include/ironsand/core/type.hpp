#pragma once

/// @file
/// The types of elements, and the types of arrays and scalars that are made of them.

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

/// The type of one element of an array, or of a scalar.
enum class DType : std::uint8_t {
  i1,          ///< A truth value, stored in one byte.
  i8,          ///< A signed integer of 8 bits.
  i16,         ///< A signed integer of 16 bits.
  i32,         ///< A signed integer of 32 bits.
  i64,         ///< A signed integer of 64 bits.
  u8,          ///< An unsigned integer of 8 bits.
  u16,         ///< An unsigned integer of 16 bits.
  u32,         ///< An unsigned integer of 32 bits.
  u64,         ///< An unsigned integer of 64 bits.
  f16,         ///< An IEEE 754 float of 16 bits.
  bf16,        ///< A bfloat16, which is the upper half of a float32.
  f32,         ///< An IEEE 754 float of 32 bits.
  f64,         ///< An IEEE 754 float of 64 bits.
  index,       ///< The integer type of a traced loop's variable.
  bfp16ebs8,   ///< A block of 8 mantissas and their shared exponent, in 9 bytes.
  bfp16ebs16,  ///< A block of 16 mantissas and their shared exponent, in 17 bytes.
};

/// Returns the bytes that one element takes. For block floating point, an element is a whole block.
std::int64_t size_of(DType dtype);
/// Returns the name that messages use. It is NumPy's where NumPy has one, such as "int32".
std::string_view name_of(DType dtype);
/// Returns the dtype for which `name_of` gives this name, or nothing if there is none.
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

/// Returns true for `f16`, `bf16`, `f32` and `f64`. Block floating point does not count.
constexpr bool is_float(DType dtype) {
  return detail::row_of(dtype).kind == detail::NumberKind::real;
}
/// Returns true for `u8`, `u16`, `u32` and `u64`.
constexpr bool is_unsigned(DType dtype) {
  return detail::row_of(dtype).kind == detail::NumberKind::unsigned_integer;
}
/// Returns true for the signed and unsigned integers, and also for `i1` and `index`.
constexpr bool is_integer(DType dtype) {
  return is_unsigned(dtype) || detail::row_of(dtype).kind == detail::NumberKind::integer;
}

/// Returns the dtype of a C++ type, which must be `bool`, an integer, `bf16`, `float` or `double`.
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

/// The extent of each dimension of an array, outermost first. A scalar has none.
using Shape = std::vector<std::int64_t>;

/// The most elements that a shape may have, so that sizes in bytes cannot overflow.
constexpr std::int64_t max_elements = std::int64_t{1} << 48;

/// Returns the product of the extents, which is 1 for a scalar. Throws for a negative extent or for
/// more than `max_elements`.
std::int64_t elements_of(const Shape& shape);

/// The type of a row-major array, or of a scalar if the shape is empty.
struct Type {
  /// The type of each element.
  DType dtype = DType::i32;
  /// The extents, outermost first.
  Shape shape = {};

  /// Returns whether the shape is empty. An array of one element is not a scalar.
  bool is_scalar() const { return shape.empty(); }
  /// Returns the product of the extents, which is 1 for a scalar.
  std::int64_t elements() const { return elements_of(shape); }
  /// Returns the memory that a value of this type takes, with no padding.
  std::int64_t bytes() const { return elements() * size_of(dtype); }
  /// Returns the type as messages print it, such as "int32" or "int32[4, 64]".
  std::string text() const;
  /// Two types are equal if their dtypes and their shapes are.
  bool operator==(const Type&) const = default;
};

/// Returns the type of an array of `T` with these extents, as in `array_of<bf16>(64, 64)`.
template <class T, class... Extents>
Type array_of(std::int64_t first, Extents... rest) {
  return {dtype_of<T>(), {first, static_cast<std::int64_t>(rest)...}};
}

/// Returns the type of a single number, as in `scalar_of<int>()` for a kernel's count.
template <class T>
Type scalar_of() {
  return {dtype_of<T>()};
}

}  // namespace ironsand
