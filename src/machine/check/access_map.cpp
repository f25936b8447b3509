#include "machine/check/access_map.hpp"

#include <algorithm>

namespace ironsand::machine {

AccessMap::Ranges::iterator AccessMap::cut(const std::byte* at) {
  const auto next = ranges_.lower_bound(at);
  if (next == ranges_.begin() || std::prev(next)->second.end <= at) return next;
  Range& spanning = std::prev(next)->second;
  const auto tail = ranges_.emplace_hint(next, at, spanning);
  spanning.end = at;
  return tail;
}

std::optional<Touch> AccessMap::record(const std::byte* begin, const std::byte* end,
                                       const Touch& touch) {
  std::optional<Touch> conflict;
  cut(end);
  auto range = cut(begin);
  for (const std::byte* at = begin; at < end; at = range->second.end, ++range) {
    if (range == ranges_.end() || range->first != at) {
      const std::byte* gap_end = range == ranges_.end() ? end : std::min(end, range->first);
      range = ranges_.emplace_hint(range, at, Range{gap_end, {}});
    }
    std::vector<Touch>& touches = range->second.touches;
    for (const Touch& earlier : touches) {
      if ((earlier.is_write || touch.is_write) &&
          !touch.agent->has_seen(*earlier.agent, earlier.time)) {
        conflict = earlier;
      }
    }
    std::erase_if(touches, [&](const Touch& earlier) {
      return touch.is_write || (!earlier.is_write && earlier.agent == touch.agent);
    });
    touches.push_back(touch);
  }
  return conflict;
}

}  // namespace ironsand::machine
