#include <unordered_map>

#include "compile/bytecode.hpp"

namespace ironsand {
namespace {

/// Each value of a loop takes a row of lanes, and the rows should stay in the first-level cache.
constexpr int max_lane_instructions = 48;

bool has_lanes(DType dtype) { return dtype != DType::i1 && dtype != DType::f16; }

bool has_lanes(BinaryOp op, DType dtype) {
  const bool is_bitwise =
      op == BinaryOp::bit_and || op == BinaryOp::bit_or || op == BinaryOp::bit_xor;
  const bool is_simple =
      op == BinaryOp::add || op == BinaryOp::subtract || op == BinaryOp::multiply;
  return has_lanes(dtype) &&
         (is_simple || is_bitwise || (op == BinaryOp::divide && is_float(dtype)));
}

}  // namespace

std::optional<LoopPlan> vectorize_loop(const std::vector<Instruction>& instructions, int first,
                                       int index) {
  LoopPlan loop{first, static_cast<int>(instructions.size()), {}};
  if (loop.last == first || loop.last - first > max_lane_instructions) return std::nullopt;
  std::unordered_map<int, Variation> of = {{index, Variation::affine}};
  for (const Instruction& step : std::span(instructions).subspan(first)) {
    Variation result = Variation::varying;
    switch (step.code) {
      case Opcode::load:
      case Opcode::store:
        if (of[step.c] == Variation::varying || !has_lanes(step.dtype)) return std::nullopt;
        break;
      case Opcode::index:
        result = std::max(of[step.b], of[step.c]);
        if (result == Variation::varying) return std::nullopt;
        break;
      case Opcode::add:
      case Opcode::subtract:
      case Opcode::multiply:
      case Opcode::binary: {
        // Only an index is wide enough never to wrap on the way.
        const bool stays_affine = step.code != Opcode::binary && step.dtype == DType::index &&
                                  (step.code != Opcode::multiply ||
                                   std::min(of[step.b], of[step.c]) == Variation::invariant);
        result = std::max(of[step.b], of[step.c]);
        if (result == Variation::affine && !stays_affine) result = Variation::varying;
        if (result == Variation::varying && !has_lanes(step.op, step.dtype)) return std::nullopt;
        break;
      }
      case Opcode::cast:
        if (of[step.b] == Variation::invariant) {
          result = Variation::invariant;
        } else if (const auto to = static_cast<DType>(step.imm);
                   !is_integer(step.dtype) || !is_integer(to) || !has_lanes(step.dtype) ||
                   !has_lanes(to)) {
          return std::nullopt;
        }
        break;
      default:
        return std::nullopt;
    }
    if (step.code != Opcode::store) of[step.a] = result;
    loop.variation.push_back(result);
  }
  return loop;
}

}  // namespace ironsand
