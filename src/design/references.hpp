#pragma once

// The sequences of a module name its other devices and their sequences. These functions keep such
// names sound, and keep a change to a design from missing the devices that it loads.

#include <functional>

#include "design/module.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand::ir {

/// Throws unless the devices' names differ, and each load and run finds its device or sequence with
/// the parameters that it passes.
void check_references(const Module& module);

/// A copy in which `change` has been made to the design, and to each device that it can load.
ironsand::Design with_change(const ironsand::Design& design,
                             const std::function<void(Design&)>& change);

}  // namespace ironsand::ir
