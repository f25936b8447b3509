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

/// For a loop that reads `bytes` from `address` now, and goes on in order through small pages, as
/// those of a mapped file are. Finding where a page lies takes longer than reading from it, so this
/// asks early for one line of each page. It is the last one, since the first would mislead the
/// processor's own guesses.
inline void prefetch_pages_ahead(const void* address, std::int64_t bytes) {
  constexpr std::intptr_t page = 4096, distance = 5 * page - cache_line_bytes;
  const auto start = reinterpret_cast<std::intptr_t>(address);
  for (std::intptr_t at = (start + page - 1) & -page; at < start + bytes; at += page)
    prefetch_past<2>(reinterpret_cast<const void*>(at), distance, cache_line_bytes);
}

}  // namespace ironsand
