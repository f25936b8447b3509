#pragma once

/// @file
/// Lets a kernel include `aie_kernel_utils.h` by the path that it has in mlir-aie's folder of
/// kernels.

#include "../aie_kernel_utils.h"
