#pragma once

// The report page is drawn in the browser, by its own scripts. These functions give them one design
// and its call as JSON.

#include "report/text.hpp"
#include "report/verdict.hpp"

namespace ironsand::reporting {

/// One call: the tiles, the flows, the timeline, and the verdict or the deadlock.
Json design_data(const timing::FinishedCall& call, const timing::Breakdown& breakdown,
                 std::int64_t max_spans);
/// The tiles and the flows alone, of a design that has not been called.
Json placement_data(const Image& image);
Json verdict_data(const Verdict& verdict);
/// The diagnostic's lines.
Json notes_data(const Diagnostic& diagnostic);
std::string_view cause_name(timing::Cause cause);

}  // namespace ironsand::reporting
