#pragma once

// Fifo objects are often aliases of consecutive pieces of a large tensor. The processor does not
// guess across pages or between kernel calls, so loops over them ask for what comes next.

#include <cstdint>

#include "core/allocate.hpp"

namespace ironsand {

/// Asks for `bytes` that lie `distance` past `address`. They need not exist. A `locality` of 3 is
/// the first-level cache, and 2 the second.
template <int locality>
inline void prefetch_past(const void* address, std::int64_t distance, std::int64_t bytes) {
  const std::intptr_t start = reinterpret_cast<std::intptr_t>(address) + distance;
  _Pragma("GCC unroll 4") for (std::int64_t done = 0; done < bytes; done += cache_line_bytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + done), 0, locality);
  }
}

/// For a loop that reads `bytes` from `address` now, and goes on in order.
inline void prefetch_ahead(const void* address, std::int64_t bytes = cache_line_bytes) {
  // Enough to cover the latency of memory at the rate that one core can read.
  constexpr std::int64_t distance = 4096;
  prefetch_past<3>(address, distance, bytes);
}

/// For a loop that reads one line at `address` now, goes on in order, and reads nothing else that
/// is large. Memory gives more to four streams than to one, so this asks for each line of
/// the next 32 KiB once, going through its four quarters side by side.
inline void prefetch_in_streams(const void* address) {
  constexpr std::uintptr_t streams = 4, quarter = 8 << 10, block = streams * quarter;
  const auto at = reinterpret_cast<std::uintptr_t>(address);
  const std::uintptr_t line = at / cache_line_bytes % (block / cache_line_bytes);
  const std::uintptr_t next = (at / block + 1) * block;
  __builtin_prefetch(reinterpret_cast<const void*>(next + line % streams * quarter +
                                                   line / streams * cache_line_bytes),
                     0, 2);
}

}  // namespace ironsand
