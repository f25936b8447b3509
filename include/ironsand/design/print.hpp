#pragma once

// Prints and assertions that act when a traced body runs. They exist only on the virtual NPU: they
// take no predicted time, and MLIR and bundles leave them out.

#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/value.hpp"

namespace ironsand {

using Printable = std::variant<std::string, Value, Array>;

/// Prints the worker's name and the parts, with spaces between: `print_({"sum", total})`.
void print_(const std::vector<Printable>& parts, Location where = {});

/// Ends the call with an `[assertion]` error, which shows the parts, unless the condition holds.
void assert_(const Operand& condition, const std::vector<Printable>& parts = {},
             Location where = {});

}  // namespace ironsand
