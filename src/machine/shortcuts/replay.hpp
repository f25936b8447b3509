#pragma once

// A call that starts from a load, and whose control does not depend on its data, makes the same
// copies and kernel calls every time. A replay repeats those alone, with no locks or bytecode.

#include <optional>
#include <span>
#include <vector>

#include "machine/memory/command_list.hpp"

namespace ironsand::machine {

struct TileArray;

/// Whether the design's control follows from the sequence's numbers alone.
bool can_be_replayed(const TileArray& array);

class Replay {
 public:
  /// The tensors must overlap each other as those did that it was recorded with.
  void play(std::span<const Tensor> tensors, int threads);
  /// In operands.
  std::size_t size() const { return size_; }

 private:
  friend class ReplayRecorder;
  /// Command lists that share nothing, so that any threads can play them in any order.
  struct Phase {
    std::vector<CommandList> lists;
    std::int64_t work = 0;
  };

  void play_on_threads(const Phase& phase, int threads) const;

  std::vector<Phase> phases_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> origins_;
};

/// Records what a freshly loaded array does for as long as it lives.
class ReplayRecorder {
 public:
  explicit ReplayRecorder(TileArray& array);
  ~ReplayRecorder();
  ReplayRecorder(const ReplayRecorder&) = delete;
  ReplayRecorder& operator=(const ReplayRecorder&) = delete;

  /// For what the sequence writes while the array stands still.
  CommandList& sequence() { return sequence_; }
  /// The array has come to a stop.
  void end_phase();
  /// Nothing if the call was too long, or did what a replay cannot.
  std::optional<Replay> finish(std::span<const Tensor> tensors);

 private:
  void add_phase(std::span<CommandList> lists);

  TileArray& array_;
  CommandList sequence_;
  std::vector<CommandList> islands_;
  std::optional<Replay> replay_ = Replay();
};

}  // namespace ironsand::machine
