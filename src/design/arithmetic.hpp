#pragma once

// These tables say what kind of thing each arithmetic operation of the IR is. Design files store
// the enumerators' positions, so new ones go at the end, and no code may rely on their order.

#include <array>
#include <cstdint>
#include <string_view>

#include "ironsand/design/value.hpp"

namespace ironsand::ir {

using ironsand::UnaryOp;

/// The dtypes that an operation takes.
enum class Domain : std::uint8_t { numbers, integers, floats };

struct BinaryRow {
  std::string_view name;
  Domain domain = Domain::numbers;
  bool compares = false;
  bool divides = false;
};

inline constexpr std::array<BinaryRow, 19> binary_rows = {{
    {"add"},
    {"subtract"},
    {"multiply"},
    {.name = "divide", .divides = true},
    {.name = "floor_divide", .domain = Domain::integers, .divides = true},
    {.name = "remainder", .divides = true},
    {"bit_and", Domain::integers},
    {"bit_or", Domain::integers},
    {"bit_xor", Domain::integers},
    {"shift_left", Domain::integers},
    {"shift_right", Domain::integers},
    {"minimum"},
    {"maximum"},
    {.name = "equal", .compares = true},
    {.name = "not_equal", .compares = true},
    {.name = "less", .compares = true},
    {.name = "less_equal", .compares = true},
    {.name = "greater", .compares = true},
    {.name = "greater_equal", .compares = true},
}};

struct UnaryRow {
  std::string_view name;
  Domain domain = Domain::floats;
};

inline constexpr std::array<UnaryRow, 10> unary_rows = {{
    {"bitcast", Domain::numbers},
    {"negate", Domain::numbers},
    {"absolute", Domain::numbers},
    {"floor"},
    {"ceiling"},
    {"square_root"},
    {"reciprocal_square_root"},
    {"exponential"},
    {"logarithm"},
    {"tanh"},
}};

constexpr const BinaryRow& row_of(BinaryOp op) { return binary_rows[static_cast<std::size_t>(op)]; }
constexpr const UnaryRow& row_of(UnaryOp op) { return unary_rows[static_cast<std::size_t>(op)]; }

constexpr bool is_comparison(BinaryOp op) { return row_of(op).compares; }
/// Whether an integer zero on the right is an error.
constexpr bool divides(BinaryOp op) { return row_of(op).divides; }

constexpr bool is_in(Domain domain, DType dtype) {
  return (domain != Domain::floats && is_integer(dtype)) ||
         (domain != Domain::integers && is_float(dtype));
}

/// Each integer dtype that has an unsigned one of its width, and that one.
inline constexpr std::array<std::array<DType, 2>, 4> sign_pairs = {{
    {DType::i8, DType::u8},
    {DType::i16, DType::u16},
    {DType::i32, DType::u32},
    {DType::i64, DType::u64},
}};

/// MLIR's arithmetic has no unsigned types, so it computes with this dtype of the same width.
constexpr DType signless(DType dtype) {
  for (const auto& [with_sign, without_sign] : sign_pairs) {
    if (dtype == without_sign) return with_sign;
  }
  return dtype;
}

/// The unsigned dtype of the same width, or `dtype` itself if there is none.
constexpr DType as_unsigned(DType dtype) {
  for (const auto& [with_sign, without_sign] : sign_pairs) {
    if (dtype == with_sign) return without_sign;
  }
  return dtype;
}

}  // namespace ironsand::ir
