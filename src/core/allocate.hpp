#pragma once

// Host memory for tensors and for the tiles of a loaded design.
// The arithmetic for sizes and alignments is here too.

#include <cstddef>
#include <cstdint>
#include <memory>

namespace ironsand {

constexpr std::int64_t cache_line_bytes = 64;

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}

/// Zeroed memory that starts on a cache line. Large blocks cost nothing until they are touched.
std::shared_ptr<std::byte> allocate_zeroed(std::int64_t bytes);

/// The same between inaccessible pages, so that a kernel that runs far past a buffer faults before
/// it reaches anything else of the process. It has room for `most_bytes`, if that is more.
std::shared_ptr<std::byte> allocate_tile_memory(std::int64_t bytes, std::int64_t most_bytes = 0);

}  // namespace ironsand
