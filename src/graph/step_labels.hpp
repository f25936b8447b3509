#pragma once

// Reports and watches name each step of a graph. A built-in model has no line of the user's, so its
// steps go by the layer that their weights belong to.

#include <vector>

#include "ironsand/graph/recording.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::detail {

std::vector<timing::StepLabel> label_steps(const Recording& recording);

}  // namespace ironsand::detail
