#include "machine/cursor.hpp"

#include <algorithm>

namespace ironsand::machine {
namespace {

/// With the size known, each run is a few vector moves in place of a call.
template <std::int64_t run>
void copy_fixed_runs(std::byte* to, std::int64_t to_stride, const std::byte* from,
                     std::int64_t from_stride, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    std::memcpy(to + i * to_stride, from + i * from_stride, run);
}

void copy_runs(std::byte* to, std::int64_t to_stride, const std::byte* from,
               std::int64_t from_stride, std::int64_t count, std::int64_t run) {
  switch (run) {
    case 4:
      return copy_fixed_runs<4>(to, to_stride, from, from_stride, count);
    case 8:
      return copy_fixed_runs<8>(to, to_stride, from, from_stride, count);
    case 16:
      return copy_fixed_runs<16>(to, to_stride, from, from_stride, count);
    case 32:
      return copy_fixed_runs<32>(to, to_stride, from, from_stride, count);
    case 64:
      return copy_fixed_runs<64>(to, to_stride, from, from_stride, count);
    case 128:
      return copy_fixed_runs<128>(to, to_stride, from, from_stride, count);
    default:
      for (std::int64_t i = 0; i < count; ++i)
        std::memcpy(to + i * to_stride, from + i * from_stride, run);
  }
}

}  // namespace

void Cursor::next_runs(std::int64_t count) {
  const Walk& walk = *walk_;
  // Offsets stay inside the walk at every step, so no pointer leaves its memory.
  std::int64_t offset = 0;
  for (int level = 0; level < walk.levels; ++level, count = 1) {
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
  const std::int64_t run = walk_->run;
  const std::int64_t stride = walk_->strides[0];
  while (bytes > 0) {
    std::int64_t moved = std::min(bytes, run_left_);
    if (moved < run) {
      std::memcpy(gathers ? flat : at_, gathers ? at_ : flat, moved);
      skip(moved);
    } else {
      std::int64_t count = walk_->sizes[0] - indices_[0];
      if (count * run > bytes) count = bytes / run;
      if constexpr (gathers) {
        copy_runs(flat, run, at_, stride, count, run);
      } else {
        copy_runs(at_, stride, flat, run, count, run);
      }
      moved = count * run;
      next_runs(count);
    }
    flat += moved;
    bytes -= moved;
  }
}

template void Cursor::move_runs<true>(std::byte*, std::int64_t);
template void Cursor::move_runs<false>(std::byte*, std::int64_t);

}  // namespace ironsand::machine
