#pragma once

#include "ironsand/design/program.hpp"

namespace ironsand {

/// The design with the default events traced on every core.
Design with_cores_traced(const Design& design, std::int64_t bytes, Location where);

}  // namespace ironsand
