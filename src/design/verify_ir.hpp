#pragma once

// The passes and the machine index the IR's tables without looking, so this checks first that a
// design is well formed. Whether a device could hold the design is for the compiler to say.

#include "design/ir.hpp"

namespace ironsand::ir {

/// Throws `[invalid]` unless every id, type, enumerator and use of a value is sound. The design
/// must not have been lowered. It takes time in proportion to the design's size.
void verify_ir(const Design& design);

/// The same for one more sequence of a design that has passed.
void verify_sequence(const Design& design, const Body& sequence, Location where);

}  // namespace ironsand::ir
