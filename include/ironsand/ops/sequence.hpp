#pragma once

/// @file
/// A ready-made sequence that suits most operators, so that an author need only write the workers.

#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// The fifos that carry one operand side by side. Each of them is called a lane.
struct OperandLanes {
  /// The host's end of each lane's fifo: a producer for an input, and a consumer for an output.
  std::vector<FifoEnd> ends;
  /// Sends all of the input down every lane, in place of a share for each.
  bool replicate = false;
  /// How many elements one object has. By default this is taken from the fifos' type.
  std::optional<std::int64_t> object_elements = {};
  /// When a call bounds the leading axis, how many of its rows a lane takes in its turn. By default
  /// a lane takes one object.
  std::optional<std::int64_t> rows_per_turn = {};
};

/// In a sequence, fills the inputs, drains the outputs and waits for them. `operands` has an entry
/// for each of `definition.slots()`.
///
/// Each lane moves one contiguous block of its operand. If a call can bound the leading axis, the
/// lanes take objects in turn instead, until they have covered the bound. Throws unless the
/// operands divide into whole objects for every lane.
///
///     return finish(program, [&](const TracedCall& call) {
///       default_sequence(*this, call, {{.ends = {in.prod()}}, {.ends = {out.cons()}}});
///     });
void default_sequence(const OperatorDefinition& definition, const TracedCall& call,
                      const std::vector<OperandLanes>& operands, Location where = {});

}  // namespace ironsand
