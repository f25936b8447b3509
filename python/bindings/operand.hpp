#pragma once

// Reads Python's numbers and traced values as the operands of traced operations. The bindings of
// bodies, transfers and kernel calls share it.

#include "bindings.hpp"
#include "ironsand/design/transfer.hpp"

namespace ironsand::python {

/// A traced value, or a number of Python's or NumPy's. Nothing for anything else.
std::optional<Operand> try_operand(nb::handle object, Location where);
Operand to_operand(nb::handle object, Location where);
std::vector<Operand> to_operands(nb::handle objects, Location where);

}  // namespace ironsand::python
