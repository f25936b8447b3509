#pragma once

// Reports and watches name each step of a graph. A built-in model has no line of the user's, so its
// steps go by the layer that their weights belong to.

#include <vector>

#include "ironsand/graph/fusion.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::detail {

/// One for each planned step. A fusion has the number and the line of its first step, and the texts
/// of all.
std::vector<timing::StepLabel> label_steps(const Recording& recording,
                                           const std::vector<PlannedStep>& plan);

}  // namespace ironsand::detail
