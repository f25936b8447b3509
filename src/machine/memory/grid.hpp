#pragma once

// The innermost two levels of a descriptor's pattern form a grid of runs. This copies such a grid
// to or from consecutive memory, which is where most of a layout transform's time goes.

#include <cstddef>
#include <cstdint>

namespace ironsand::machine {

/// Runs of bytes at the two innermost levels of a walk.
struct Grid {
  std::byte* start;
  std::int64_t run, count, stride, rows, row_stride;
};

/// Copies the runs to consecutive memory, or else from it.
template <bool gathers>
void copy_grid(const Grid& grid, std::byte* flat);

}  // namespace ironsand::machine
