#pragma once

// These add the dialect's operations on the firmware's scratchpad to the design that is being
// traced. C++ programs have `ScratchpadParameter` in their place.

#include <cstdint>
#include <optional>
#include <string>

#include "design/ir.hpp"
#include "ironsand/design/registers.hpp"

namespace ironsand::dialect {

/// A parameter's position in the design's scratchpad, to which it is added if it is new. With no
/// dtype it is an offset of a transfer.
int scratchpad_position(ir::Design& design, const std::string& name, std::optional<DType> dtype,
                        Location where);
/// Gives the host a scratchpad with no named parameters.
void create_scratchpad(int bytes, Location where);
/// `function` is numbered as `ir::UpdateFromScratchpad::Function`.
void update_from_scratchpad(const Register& at, int word, int function, std::uint32_t operand,
                            Location where);

}  // namespace ironsand::dialect
