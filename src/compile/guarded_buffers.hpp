#pragma once

// Explicit buffers, locks and chains often spell out what a fifo would. This proves that of some
// buffers, which can then have the threads and aliases that a fifo's objects have.

#include <vector>

#include "compile/image.hpp"

namespace ironsand {

/// By id: whether the buffer is one of a ring that its users pass on to each other with locks, so
/// that no two of them ever write it, or write and read it, at once. At least one user must be a
/// DMA. It holds only if no kernel uses a lock, which is not known until the kernels are built.
std::vector<bool> find_guarded_buffers(const Image& image);

}  // namespace ironsand
