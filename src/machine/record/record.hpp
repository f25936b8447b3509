#pragma once

// What the timing model needs to replay a call: only what it cannot read from the Image. That is
// where the call began, its numbers, and whatever a core's path or work took from data.

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "compile/image.hpp"
#include "machine/record/core_log.hpp"

namespace ironsand::machine {

struct TileArray;

/// The state of an array between calls. Null stands for that of a load.
using Snapshot = std::shared_ptr<const std::vector<std::int64_t>>;

/// It is flat, so that it is quick to write, to compare with recent ones, and to copy.
struct CallRecord {
  Snapshot start;
  /// The bits of each parameter's `Scalar`.
  std::vector<std::int64_t> numbers;
  std::vector<std::int64_t> channel_bytes;
  std::vector<CoreTotals> cores;
  std::vector<std::int64_t> series;
  std::int64_t tasks = 0;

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

  /// `array` is as the call left it, or null if no call will go on from there.
  const Entry& find_or_add(const CallRecord& record, const TileArray* array);

 private:
  Snapshot snapshot_of(const TileArray& array) const;

  std::array<Entry, capacity> entries_;
  std::size_t added_ = 0;
};

/// A record's `start`, read back.
struct StartState {
  struct Channel {
    struct Task {
      /// Only sources, lengths and the innermost runs are kept.
      EncodedChain chain;
      bool issues_token;
    };

    std::vector<Task> tasks;
    /// The oldest task is the chain that started at load, and is not among `tasks`.
    bool runs_loaded_chain = false;
    /// In the oldest task; `ir::none` before it has begun.
    int descriptor = ir::none;
    std::int64_t runs_left = 0, remaining = 0;
    int tokens = 0;
    /// Sent to it, and not yet taken.
    std::int64_t in_flight = 0;
  };
  struct Core {
    int instruction = 0;
    /// By ring.
    std::vector<int> held;
    /// For each loop that it is inside: its last instruction, and the passes left with this one.
    std::vector<std::pair<int, std::int64_t>> loops = {};
    int cascade_words_in = 0;
  };

  StartState(const Image& image, const CallRecord& record);

  std::vector<std::int64_t> locks;
  std::vector<Channel> channels;
  std::vector<Core> cores;
};

}  // namespace ironsand::machine
