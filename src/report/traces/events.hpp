#pragma once

#include "ironsand/export/capture.hpp"
#include "timing/watch.hpp"

namespace ironsand::reporting {

/// For a call of a design that has a trace request.
EventTrace event_trace_of(const timing::WatchedCall& call);

}  // namespace ironsand::reporting
