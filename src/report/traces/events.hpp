#pragma once

#include "ironsand/export/capture.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::reporting {

/// For a call of a design that has a trace request.
EventTrace event_trace_of(const timing::FinishedCall& call);

}  // namespace ironsand::reporting
