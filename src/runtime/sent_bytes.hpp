#pragma once

// On a real machine, a host write reaches the NPU only once the host's cache is flushed, whereas
// the virtual NPU reads host memory directly. Under `--sanitize`, this keeps a copy of what has
// been flushed, to find a call that would have read older values.

#include <cstdint>
#include <utility>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand {

/// Ranges are in bytes from the start of the allocation, and are widened to whole cache lines.
class SentBytes {
 public:
  /// All that `allocation` holds now counts as sent.
  explicit SentBytes(Tensor allocation);

  /// Records that the host owns a range, so that the next `send_marked` sends it.
  void mark_written(std::int64_t offset, std::int64_t bytes);
  void send_marked(std::int64_t offset, std::int64_t bytes);
  /// Sends a range, whether it is marked or not.
  void send(std::int64_t offset, std::int64_t bytes);

  /// Where a range differs from what was sent: the first byte and the end of each stretch. Changes
  /// in one cache line, or in neighbouring ones, count as one stretch.
  std::vector<std::pair<std::int64_t, std::int64_t>> unsent(std::int64_t offset,
                                                            std::int64_t bytes) const;

  /// Reports `[race]` if the design reads its argument at `position`, which lies in the allocation,
  /// and that differs from what was sent.
  void check(const Design& design, int position, const Tensor& argument, Location where) const;

 private:
  /// The first cache line of a range, and the one after its last.
  std::pair<std::int64_t, std::int64_t> lines_of(std::int64_t offset, std::int64_t bytes) const;

  Tensor host_;
  Tensor sent_;
  std::vector<bool> is_marked_;
};

}  // namespace ironsand
