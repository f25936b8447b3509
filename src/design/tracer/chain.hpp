#pragma once

// Turns the public `Descriptor`s of a chain into IR. A chain either starts when the design is
// loaded, or is a task that the sequence configures.

#include "design/tracer/tracer.hpp"

namespace ironsand {

/// A task's descriptor has three dimensions, and a fourth that steps from run to run.
constexpr std::size_t task_dims = 4;

/// How often a task of one descriptor runs: the outermost of four dimensions is its repeat.
inline Operand runs_of(const TransferPattern& pattern) {
  return pattern.dims.size() == task_dims ? pattern.dims.front().size : 1;
}

/// The IR of a descriptor chain. `sequence` is null for one that starts at load, whose numbers
/// must all be fixed.
ir::Chain build_chain(Builder& builder, Trace* sequence, const std::vector<Descriptor>& chain,
                      const ChainOptions& options, Location where);

/// Adds a `ConfigureTask` to the sequence.
Task trace_task(Trace& sequence, ir::TaskTarget target, const std::vector<Descriptor>& chain,
                const ChainOptions& options, Location where, bool is_memcpy = false);

}  // namespace ironsand
