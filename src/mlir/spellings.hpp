#pragma once

// These tables give MLIR's word for each enumerator of the IR, in the enumerators' order. The
// writer and the reader share them, so that the two cannot disagree.

#include <array>
#include <string>
#include <string_view>

#include "design/arithmetic.hpp"

namespace ironsand::mlir {

template <std::size_t count>
using Spellings = std::array<std::string_view, count>;

inline constexpr Spellings<3> tile_kind_names = {"CoreTile", "MemTile", "ShimNOCTile"};
inline constexpr Spellings<3> lock_action_names = {"AcquireGreaterEqual", "Acquire", "Release"};
inline constexpr Spellings<4> trace_module_names = {"core", "mem", "shimtile", "memtile"};

inline constexpr Spellings<ir::unary_rows.size()> float_unary_names = {
    "arith.bitcast", "arith.negf", "math.absf", "math.floor", "math.ceil",
    "math.sqrt",     "math.rsqrt", "math.exp",  "math.log",   "math.tanh"};

/// What follows "arith.", for each kind of number.
struct BinarySpelling {
  std::string_view with_sign, without_sign, real;
};

inline constexpr std::array<BinarySpelling, ir::binary_rows.size()> binary_names = {{
    {"addi", "addi", "addf"},
    {"subi", "subi", "subf"},
    {"muli", "muli", "mulf"},
    {"divsi", "divui", "divf"},
    {"floordivsi", "divui", ""},
    {"remsi", "remui", "remf"},
    {"andi", "andi", ""},
    {"ori", "ori", ""},
    {"xori", "xori", ""},
    {"shli", "shli", ""},
    {"shrsi", "shrui", ""},
    {"minsi", "minui", "minimumf"},
    {"maxsi", "maxui", "maximumf"},
    {"cmpi eq,", "cmpi eq,", "cmpf oeq,"},
    {"cmpi ne,", "cmpi ne,", "cmpf one,"},
    {"cmpi slt,", "cmpi ult,", "cmpf olt,"},
    {"cmpi sle,", "cmpi ule,", "cmpf ole,"},
    {"cmpi sgt,", "cmpi ugt,", "cmpf ogt,"},
    {"cmpi sge,", "cmpi uge,", "cmpf oge,"},
}};

/// Whether the IR does this operation on this integer dtype without a sign.
constexpr bool acts_unsigned(BinaryOp op, DType dtype) {
  return is_unsigned(dtype) || dtype == DType::i1 ||
         (dtype == DType::index && ir::is_comparison(op));
}

inline std::string binary_text(BinaryOp op, DType dtype) {
  const BinarySpelling& names = binary_names[static_cast<std::size_t>(op)];
  if (is_float(dtype)) return "arith." + std::string(names.real);
  return "arith." + std::string(acts_unsigned(op, dtype) ? names.without_sign : names.with_sign);
}

/// By `ir::UpdateFromScratchpad::Function`.
inline constexpr Spellings<3> scratchpad_function_names = {"mul", "incr", "decr"};

}  // namespace ironsand::mlir
