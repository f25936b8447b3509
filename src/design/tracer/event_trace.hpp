#pragma once

// Requests for the device's event trace, which has nothing to do with the tracing of bodies. The
// host uses this when it asks for a trace of a design that did not enable one.

#include "ironsand/design/program.hpp"

namespace ironsand {

/// The design with the default events traced on every core.
Design with_cores_traced(const Design& design, std::int64_t bytes, Location where);

}  // namespace ironsand
