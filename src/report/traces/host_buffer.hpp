#pragma once

// On a device, a traced design writes its events into a buffer of the host's. This does the same
// for a run of a context, with the predicted events.

#include "runtime/context.hpp"

namespace ironsand::reporting {

/// `Context::run`, and then the trace if the kernel has one. That goes into the last buffer, if the
/// run has more than the sequence takes. With `reuse_output_buffer` it follows the sequence's last
/// tensor. What does not fit is lost.
RunResult run_and_write_trace(Context& context, const RunRequest& request);

}  // namespace ironsand::reporting
