#pragma once

// A design can ask the device's trace units to record events. Here those events are worked out from
// the call's predicted timeline.

#include "ironsand/export/capture.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::reporting {

/// For a call of a design that has a trace request.
EventTrace event_trace_of(const timing::FinishedCall& call);

}  // namespace ironsand::reporting
