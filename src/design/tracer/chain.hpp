#pragma once

#include "design/tracer/tracer.hpp"

namespace ironsand {

/// The IR of a descriptor chain. `sequence` is null for one that starts at load, whose numbers
/// must all be fixed.
ir::Chain build_chain(Builder& builder, Trace* sequence, const std::vector<Descriptor>& chain,
                      const ChainOptions& options, Location where);

}  // namespace ironsand
