#pragma once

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
