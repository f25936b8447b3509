#include "machine/cursor.hpp"

#include <algorithm>

namespace ironsand::machine {
namespace {

/// Runs at the two innermost levels of a walk. They lie one after another in flat memory.
struct Grid {
  std::byte* start;
  std::int64_t run, count, stride, rows, row_stride;
};

/// With the size known, each run is a few vector moves in place of a call.
template <bool gathers, std::int64_t known_run>
void copy_grid_of(const Grid grid, std::byte* flat) {
  const std::int64_t run = known_run > 0 ? known_run : grid.run;
  for (std::int64_t row = 0; row < grid.rows; ++row) {
    std::byte* first = grid.start + row * grid.row_stride;
    _Pragma("GCC unroll 4") for (std::int64_t i = 0; i < grid.count; ++i, flat += run) {
      std::byte* place = first + i * grid.stride;
      std::memcpy(gathers ? flat : place, gathers ? place : flat, run);
    }
  }
}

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

}  // namespace

void Cursor::step(int level, std::int64_t count) {
  const Walk& walk = *walk_;
  // Offsets stay inside the walk at every step, so no pointer leaves its memory.
  std::int64_t offset = 0;
  for (; level < walk.levels; ++level, count = 1) {
    if (indices_[level] + count < walk.sizes[level]) {
      indices_[level] += count;
      offset += count * walk.strides[level];
      break;
    }
    offset -= indices_[level] * walk.strides[level];
    indices_[level] = 0;
  }
  at_ = run_start_ += offset;
  run_left_ = walk.run;
}

template <bool gathers>
void Cursor::move_runs(std::byte* flat, std::int64_t bytes) {
  const Walk& walk = *walk_;
  const std::int64_t row_bytes = walk.sizes[0] * walk.run;
  while (bytes > 0) {
    std::int64_t moved = std::min(bytes, run_left_);
    if (moved < walk.run) {
      std::memcpy(gathers ? flat : at_, gathers ? at_ : flat, moved);
      skip(moved);
    } else if (walk.levels > 1 && indices_[0] == 0 && bytes >= row_bytes) {
      const std::int64_t rows = std::min(walk.sizes[1] - indices_[1], bytes / row_bytes);
      copy_grid<gathers>({at_, walk.run, walk.sizes[0], walk.strides[0], rows, walk.strides[1]},
                         flat);
      moved = rows * row_bytes;
      step(1, rows);
    } else {
      const std::int64_t count = std::min(walk.sizes[0] - indices_[0], bytes / walk.run);
      copy_grid<gathers>({at_, walk.run, count, walk.strides[0], 1, 0}, flat);
      moved = count * walk.run;
      step(0, count);
    }
    flat += moved;
    bytes -= moved;
  }
}

template void Cursor::move_runs<true>(std::byte*, std::int64_t);
template void Cursor::move_runs<false>(std::byte*, std::int64_t);

}  // namespace ironsand::machine
