#pragma once

// What the timing model needs to simulate a call: only what it cannot read from the Image. That is
// where the call began, its numbers, and whatever a core's path or work took from data.

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "compile/image.hpp"
#include "machine/record/core_log.hpp"
#include "machine/state.hpp"

namespace ironsand::machine {

/// The state of an array between calls. Null stands for that of a load.
using Snapshot = std::shared_ptr<const MachineState>;

/// It is flat, so that it is quick to write, to compare with recent ones, and to copy.
struct CallRecord {
  Snapshot start;
  /// Tells apart the sequences that one configuration runs.
  std::int64_t sequence = 0;
  /// The bits of each parameter's `Scalar`.
  std::vector<std::int64_t> numbers;
  std::vector<std::int64_t> channel_bytes;
  /// The ids that channels' data gave their packets, by channel. Most calls have none.
  std::map<int, std::vector<std::uint8_t>> packet_ids;
  std::vector<CoreTotals> cores;
  std::vector<std::int64_t> series;
  std::int64_t tasks = 0;
  /// Only the sanitizer sets it: a channel was given more tasks than its queue is known to hold.
  bool may_overflow_queue = false;

  bool operator==(const CallRecord&) const = default;
};

/// The last few distinct records of a machine. A design soon goes round a few states, and from then
/// on a call allocates nothing and takes no snapshot, since equal calls end in equal states.
class RecentRecords {
 public:
  /// Enough for rings of two and of three buffers to come round together.
  static constexpr std::size_t capacity = 8;
  struct Entry {
    std::shared_ptr<const CallRecord> record;
    Snapshot end;
  };

  /// If a call `goes_on` from this one, the entry has its end, for which `end_state` may be asked.
  const Entry& find_or_add(const CallRecord& record, bool goes_on,
                           const std::function<MachineState()>& end_state);

 private:
  Snapshot share(MachineState state) const;

  std::array<Entry, capacity> entries_;
  std::size_t added_ = 0;
};

}  // namespace ironsand::machine
