#pragma once

// The page's data for the busiest of the user's kernels: their source, with cycles by line.
// It also says how much of a kernel is vector work, and which unit of the core bounds it.

#include "report/text.hpp"

namespace ironsand::reporting {

/// An array, the busiest first. It is empty if the design was loaded before the capture began.
Json kernels_data(const Image& image);

}  // namespace ironsand::reporting
