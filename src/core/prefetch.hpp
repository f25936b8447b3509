#pragma once

#include <cstdint>

#include "core/allocate.hpp"

namespace ironsand {

/// Asks the second-level cache for `bytes` that lie `distance` past `address`. They need not exist.
inline void prefetch_past(const void* address, std::int64_t distance, std::int64_t bytes) {
  const std::intptr_t start = reinterpret_cast<std::intptr_t>(address) + distance;
  _Pragma("GCC unroll 4") for (std::int64_t done = 0; done < bytes; done += cache_line_bytes) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array.
    __builtin_prefetch(reinterpret_cast<const void*>(start + done), 0, 2);
  }
}

}  // namespace ironsand
