#pragma once

// How `pyxrt` gives a tensor of the `aie` package a buffer object.
// XRT has no such function, so this header is not installed.

#include "xrt/xrt_bo.h"

namespace ironsand::host {

/// A buffer in memory that need not start on a page, and that it keeps alive.
xrt::bo borrowed_buffer(const std::shared_ptr<void>& memory, std::size_t bytes);

}  // namespace ironsand::host
