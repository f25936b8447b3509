#pragma once

/// @file
/// Prints and assertions that act when a traced body runs. They exist only on the virtual NPU: they
/// take no predicted time, and MLIR and bundles leave them out.

#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/value.hpp"

namespace ironsand {

/// One part of a printed line: fixed text, a traced number, or a whole array. Only a worker can
/// print an array.
using Printable = std::variant<std::string, Value, Array>;

/// Prints a line each time the device reaches this point, as in `print_({"sum", total})`. The line
/// has the worker's name and then the parts, with spaces between them.
void print_(const std::vector<Printable>& parts, Location where = {});

/// Ends the call with an `[assertion]` error, which shows the parts, unless the condition holds.
void assert_(const Operand& condition, const std::vector<Printable>& parts = {},
             Location where = {});

}  // namespace ironsand
