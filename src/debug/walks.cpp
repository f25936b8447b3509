#include "debug/walks.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "core/allocate.hpp"

namespace ironsand::debug {
namespace {

class VisitSearch {
 public:
  VisitSearch(const Walk& walk, std::int64_t from, std::int64_t to)
      : run_(walk.run), period_(walk.run), count_(walk.levels), from_(from), to_(to) {
    for (int i = 0; i < count_; ++i) {
      levels_[i] = {walk.sizes[i], walk.strides[i], period_, 0};
      period_ *= walk.sizes[i];
    }
    // With the longest stride first, a level seldom has more than one index that can fit.
    std::ranges::sort(levels_, std::greater(),
                      [](const Level& level) { return level.size > 0 ? level.stride : -1; });
    std::int64_t reach = run_;
    for (int i = count_ - 1; i >= 0; --i) {
      levels_[i].inner_reach = reach;
      reach += (levels_[i].size - 1) * levels_[i].stride;
    }
  }

  void search(int depth, std::int64_t offset, std::int64_t position) {
    if (depth == count_) {
      position += offset;
      if (offset >= run_ || position >= to_) return;
      // A descriptor that is longer than its pattern goes round it again.
      position += (to_ - 1 - position) / period_ * period_;
      if (position >= from_) last = std::max(last.value_or(position), position);
      return;
    }
    const auto [size, stride, step, inner_reach] = levels_[depth];
    const std::int64_t excess = std::max<std::int64_t>(offset - inner_reach + 1, 0);
    const std::int64_t least = stride > 0 ? ceil_div(excess, stride) : 0;
    const std::int64_t most = stride > 0 ? std::min(offset / stride, size - 1) : size - 1;
    for (std::int64_t i = least; i <= most; ++i)
      search(depth + 1, offset - i * stride, position + i * step);
  }

  std::optional<std::int64_t> last;

 private:
  struct Level {
    std::int64_t size, stride;
    /// How far one index moves in the stream, and how far the levels after it reach in memory.
    std::int64_t step, inner_reach;
  };

  std::int64_t run_, period_;
  int count_;
  std::int64_t from_, to_;
  std::array<Level, Walk::max_levels> levels_ = {};
};

}  // namespace

std::optional<std::int64_t> offset_at(const EncodedDescriptor& descriptor, std::int64_t position) {
  if (!descriptor.padded_levels.empty()) {
    std::int64_t rest = position / descriptor.element_bytes;
    std::int64_t step = descriptor.element_bytes;
    position %= descriptor.element_bytes;
    for (const PaddedLevel& level : std::views::reverse(descriptor.padded_levels)) {
      const std::int64_t index = rest % level.padded_size() - level.pad.before;
      if (index < 0 || index >= level.size) return std::nullopt;
      position += index * step;
      step *= level.size;
      rest /= level.padded_size();
    }
    if (rest > 0) return std::nullopt;
  }
  const Walk& walk = descriptor.walk;
  if (walk.levels == 0) return position;
  std::int64_t offset = position % walk.run;
  std::int64_t runs = position / walk.run;
  for (int level = 0; level < walk.levels; ++level) {
    offset += runs % walk.sizes[level] * walk.strides[level];
    runs /= walk.sizes[level];
  }
  return offset;
}

std::optional<std::int64_t> last_visit(const Walk& walk, std::int64_t offset, std::int64_t from,
                                       std::int64_t to) {
  if (walk.levels == 0) return offset >= from && offset < to ? std::optional(offset) : std::nullopt;
  std::int64_t reach = walk.run;
  for (int i = 0; i < walk.levels; ++i) reach += (walk.sizes[i] - 1) * walk.strides[i];
  if (offset < 0 || offset >= reach) return std::nullopt;
  VisitSearch visits(walk, from, to);
  visits.search(0, offset, 0);
  return visits.last;
}

}  // namespace ironsand::debug
