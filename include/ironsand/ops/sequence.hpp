#pragma once

// The sequence that suits most operators, so that an author need only write the workers.

#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// The streams that carry one operand. Each is a *lane*.
struct OperandLanes {
  /// The host's end of each lane's fifo: a producer for an input, and a consumer for an output.
  std::vector<FifoEnd> ends;
  /// Every lane gets all of the input, and not a share of it.
  bool replicate = false;
  /// The elements of one object. By default, as the fifos have it.
  std::optional<std::int64_t> object_elements = {};
  /// Under a bound, how many leading rows a lane takes in its turn. By default, one object.
  std::optional<std::int64_t> rows_per_turn = {};
};

/// In a sequence: fills the inputs, drains the outputs and waits for them. `operands` has an entry
/// for each of `definition.slots()`. Each lane moves one block of its operand. If a call can bound
/// the leading axis, the lanes take objects in turn instead, until they have covered the bound.
///
///     return finish(program, [&](const TracedCall& call) {
///       default_sequence(*this, call, {{.ends = {in.prod()}}, {.ends = {out.cons()}}});
///     });
void default_sequence(const OperatorDefinition& definition, const TracedCall& call,
                      const std::vector<OperandLanes>& operands, Location where = {});

}  // namespace ironsand
