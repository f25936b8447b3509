#pragma once

// Requests for the device's event trace, which has nothing to do with the tracing of bodies. These
// are the ways to ask for one besides `Program::enable_trace`.

#include "design/ir.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand {

/// The design with the default events traced on every core.
Design with_cores_traced(const Design& design, std::int64_t bytes, Location where);

// The dialect's form, in the sequence: the host's buffer, and one trace unit at a time.
void set_trace_buffer(const EventTraceOptions& options, Location where);
/// `of_memory` chooses the unit of a core tile's memory, and not that of its core.
void start_trace_unit(const Tile& tile, bool of_memory, std::vector<TraceEvent> events,
                      Location where);

}  // namespace ironsand
