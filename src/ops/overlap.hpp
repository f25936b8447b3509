#pragma once

// A call may give one piece of memory for an input and for an output, as in `h = h @ W`.
// The result is then NumPy's: the operator reads the input as it was before the call.

#include <functional>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

inline bool overlap(const Tensor& a, const Tensor& b) {
  return std::less()(a.data(), b.data() + b.bytes()) && std::less()(b.data(), a.data() + a.bytes());
}

/// How the memory of two operands is related.
enum class Overlap { none, partial, exact };

/// The inputs that the design could overwrite before it has read them, so that each must be copied
/// first. Throws if two operands that are written overlap, since no result would be right.
std::vector<const Slot*> inputs_at_risk(const OperatorDefinition& definition,
                                        const std::function<Overlap(const Slot&, const Slot&)>& of,
                                        Location where);
/// The same, for a call on tensors.
std::vector<const Slot*> inputs_at_risk(const OperatorDefinition& definition, const HostCall& call,
                                        Location where);

/// The call's arguments, with a copy of each input that shares any memory with an output.
std::vector<Argument> with_inputs_apart(const OperatorDefinition& definition, const HostCall& call);

}  // namespace ironsand
