#pragma once

// Tools that collect diagnostics hear of them here. The handler still gets each one, so any number
// of them can come and go in any order.

#include <memory>

#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// `hear` gets every reported diagnostic, on the thread that reports it, while the result is kept.
[[nodiscard]] std::shared_ptr<const void> hear_diagnostics(DiagnosticHandler hear);

}  // namespace ironsand
