#include "machine/memory/grid.hpp"

#include <cstring>

#include "core/prefetch.hpp"

namespace ironsand::machine {
namespace {

/// With the size known, each run is a few vector moves in place of a call.
template <bool gathers, std::int64_t known_run>
void copy_grid_of(const Grid grid, std::byte* flat) {
  const std::int64_t run = known_run > 0 ? known_run : grid.run;
  for (std::int64_t row = 0; row < grid.rows; ++row) {
    std::byte* first = grid.start + row * grid.row_stride;
    _Pragma("GCC unroll 4") for (std::int64_t i = 0; i < grid.count; ++i, flat += run) {
      std::byte* place = first + i * grid.stride;
      // Tiles mostly follow each other along their rows, which are too far apart to be guessed.
      if constexpr (gathers && known_run >= cache_line_bytes) prefetch_past<2>(place, run, run);
      std::memcpy(gathers ? flat : place, gathers ? place : flat, run);
    }
  }
}

}  // namespace

template <bool gathers>
void copy_grid(const Grid& grid, std::byte* flat) {
  switch (grid.run) {
    case 4:
      return copy_grid_of<gathers, 4>(grid, flat);
    case 8:
      return copy_grid_of<gathers, 8>(grid, flat);
    case 16:
      return copy_grid_of<gathers, 16>(grid, flat);
    case 32:
      return copy_grid_of<gathers, 32>(grid, flat);
    case 64:
      return copy_grid_of<gathers, 64>(grid, flat);
    case 128:
      return copy_grid_of<gathers, 128>(grid, flat);
    default:
      return copy_grid_of<gathers, 0>(grid, flat);
  }
}

template void copy_grid<true>(const Grid&, std::byte*);
template void copy_grid<false>(const Grid&, std::byte*);

}  // namespace ironsand::machine
