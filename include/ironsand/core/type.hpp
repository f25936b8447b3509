#pragma once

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

constexpr bool is_float(DType dtype) { return dtype >= DType::f16 && dtype <= DType::f64; }
constexpr bool is_unsigned(DType dtype) { return dtype >= DType::u8 && dtype <= DType::u64; }
constexpr bool is_integer(DType dtype) { return dtype <= DType::u64 || dtype == DType::index; }

template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::i1;
  } else if constexpr (std::is_integral_v<T>) {
    const DType smallest = std::is_signed_v<T> ? DType::i8 : DType::u8;
    return static_cast<DType>(static_cast<int>(smallest) + std::countr_zero(sizeof(T)));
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
