#include "machine/dma/cursor.hpp"

#include <algorithm>

namespace ironsand::machine {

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
      copier_->move(gathers ? flat : at_, gathers ? at_ : flat, moved);
      skip(moved);
    } else if (walk.levels > 1 && indices_[0] == 0 && bytes >= row_bytes) {
      const std::int64_t rows = std::min(walk.sizes[1] - indices_[1], bytes / row_bytes);
      copier_->copy<gathers>({at_, walk.run, walk.sizes[0], walk.strides[0], rows, walk.strides[1]},
                             flat);
      moved = rows * row_bytes;
      step(1, rows);
    } else {
      const std::int64_t count = std::min(walk.sizes[0] - indices_[0], bytes / walk.run);
      copier_->copy<gathers>({at_, walk.run, count, walk.strides[0], 1, 0}, flat);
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
