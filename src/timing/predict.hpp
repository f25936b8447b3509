#pragma once

#include "machine/machine.hpp"

namespace ironsand {

/// A first prediction of a call's time on the device: the cost of a dispatch, plus the time that
/// its bytes need on the slowest stream or to and from DDR. It does not count the cores' work.
double predict_nanoseconds(const Image& image, const CallRecord& record);

}  // namespace ironsand
