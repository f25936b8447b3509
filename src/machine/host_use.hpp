#pragma once

// Which bytes of a host buffer a call's transfers reach. A host must flush those that are read
// before the call, and those that are written after it.

#include <algorithm>
#include <cstdint>

namespace ironsand {

/// It is empty if `begin == end`.
struct ByteRange {
  /// Widens it to hold another, with whatever lies between.
  void add(std::int64_t first, std::int64_t past_last) {
    *this = begin == end ? ByteRange{first, past_last}
                         : ByteRange{std::min(begin, first), std::max(end, past_last)};
  }

  std::int64_t begin = 0, end = 0;
};

struct HostUse {
  ByteRange read, written;
};

}  // namespace ironsand
