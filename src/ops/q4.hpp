#pragma once

// Two operators take a matrix of 4-bit weights as an operand. This header has the params that give
// that operand's shape, in blocks.

#include "ironsand/ops/definition.hpp"
#include "ironsand/ops/q4.hpp"
#include "kernels/operators/q4_block.hpp"

namespace ironsand {

constexpr std::int64_t q4_side = builtin::Q4Block::side;

struct Q4Grid {
  explicit Q4Grid(OperatorDefinition* owner)
      : rows(owner, "row_blocks", {.optional = true, .help = "The outputs, in blocks of 32."}),
        columns(owner, "column_blocks",
                {.optional = true, .help = "The inputs, in blocks of 32."}) {}

  std::vector<Extent> extents() { return {rows, columns, builtin::q4_block_bytes}; }
  /// In `validate`: fills in the grid for a matrix of these sizes, or refuses the one that is
  /// given.
  void cover(const OperatorDefinition& op, std::int64_t outputs, std::int64_t inputs);

  Param<> rows, columns;
};

}  // namespace ironsand
