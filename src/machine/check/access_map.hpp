#pragma once

// Remembers who last wrote and read each range of memory, and when. The race detector asks it for
// an earlier access that is not ordered before a new one.

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "ironsand/core/location.hpp"
#include "machine/check/clocks.hpp"

namespace ironsand::machine {

/// Where an access was made. Finding the line of a kernel's code is slow, so it is put off.
struct Site {
  Location where;
  const void* kernel_code = nullptr;
};

struct Touch {
  const Agent* agent;
  Time time;
  bool is_write;
  Site site;
};

/// For each range of some memory, the last write and the reads since.
class AccessMap {
 public:
  /// Records an access, and returns an earlier one that conflicts with it and is not ordered
  /// before it.
  std::optional<Touch> record(const std::byte* begin, const std::byte* end, const Touch& touch);
  void clear() { ranges_.clear(); }

 private:
  struct Range {
    const std::byte* end;
    /// At most one write, and one read for each agent.
    std::vector<Touch> touches;
  };
  using Ranges = std::map<const std::byte*, Range>;

  /// The first range that starts at `at` or later, after cutting one that spans it.
  Ranges::iterator cut(const std::byte* at);

  Ranges ranges_;
};

}  // namespace ironsand::machine
