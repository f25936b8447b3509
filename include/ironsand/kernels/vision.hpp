#pragma once

// Kernels on lines of pixels. A `dtype` is uint8, int16 or int32.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// `(in, out, width, threshold, maximum, mode)`. Above the threshold and otherwise, modes 0 to 4
/// give: the maximum and 0; 0 and the maximum; the threshold and x; x and 0; 0 and x.
Kernel threshold(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
/// `(a, b, out, width)`.
Kernel bitwise_or(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
Kernel bitwise_and(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
/// `(a, b, out, width, alpha, beta, gamma)`: `(a * alpha + b * beta + gamma) >> 14`. Turns the
/// core's saturation on.
Kernel add_weighted(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});

/// `(in, out, width)`.
Kernel gray2rgba(std::int64_t width = 1920, Location where = {});
Kernel rgba2gray(std::int64_t width = 1920, Location where = {});
Kernel rgba2hue(std::int64_t width = 1920, Location where = {});
/// `(above, line, below, out, width, weights[3, 3])`, where a weight of 4096 is 1 and its low byte
/// is dropped. Turns the core's saturation on.
Kernel filter2d(std::int64_t width = 1920, Location where = {});

}  // namespace ironsand::kernels
