#pragma once

/// @file
/// Built-in kernels that work on lines of pixels. `width` is the number of pixels in a line, and a
/// `dtype` is uint8, int16 or int32.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// Declares a kernel, called as `(in, out, width, threshold, maximum, mode)`, that compares each
/// pixel `x` with a threshold.
///
///     mode   above it    otherwise
///     0      maximum     0
///     1      0           maximum
///     2      threshold   x
///     3      x           0
///     4      0           x
Kernel threshold(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
/// Declares a kernel, called as `(a, b, out, width)`, that sets each bit which is set in either
/// line.
Kernel bitwise_or(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
/// Declares a kernel, called as `(a, b, out, width)`, that sets each bit which is set in both
/// lines.
Kernel bitwise_and(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});
/// Declares a kernel that blends two lines as `(a * alpha + b * beta + gamma) >> 14`. It is called
/// as `(a, b, out, width, alpha, beta, gamma)`, and turns the core's saturation on.
Kernel add_weighted(std::int64_t width = 1920, DType dtype = DType::u8, Location where = {});

/// Declares a kernel, called as `(in, out, width)`, that turns pixels of one grey byte into RGBA
/// pixels of four bytes.
Kernel gray2rgba(std::int64_t width = 1920, Location where = {});
/// Declares a kernel, called as `(in, out, width)`, that turns each RGBA pixel into one byte of
/// brightness.
Kernel rgba2gray(std::int64_t width = 1920, Location where = {});
/// Declares a kernel, called as `(in, out, width)`, that turns each RGBA pixel into one byte for
/// its hue.
Kernel rgba2hue(std::int64_t width = 1920, Location where = {});
/// Declares a 3 x 3 filter on uint8, called as `(above, line, below, out, width, weights)`. Among
/// the nine int16 weights, 4096 stands for 1, and the low byte of each is dropped. It turns the
/// core's saturation on.
Kernel filter2d(std::int64_t width = 1920, Location where = {});

}  // namespace ironsand::kernels
