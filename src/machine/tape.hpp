#pragma once

// A call that starts from a load, and whose control does not depend on its data, makes the same
// copies and kernel calls every time. A tape repeats those alone, with no locks or bytecode.

#include <optional>
#include <span>
#include <vector>

#include "machine/track.hpp"

namespace ironsand::machine {

struct TileArray;

/// Whether the design's control follows from the sequence's numbers alone.
bool can_be_taped(const TileArray& array);

class Tape {
 public:
  /// The tensors must overlap each other as those did that it was recorded with.
  void play(std::span<const Tensor> tensors, int threads);
  /// In operands.
  std::size_t size() const { return size_; }

 private:
  friend class TapeRecorder;
  /// Tracks that share nothing, so that any threads can play them in any order.
  struct Phase {
    std::vector<Track> tracks;
    std::int64_t work = 0;
  };

  void play_on_threads(const Phase& phase, int threads) const;

  std::vector<Phase> phases_;
  std::size_t size_ = 0;
  std::vector<std::int64_t> origins_;
};

/// Records what a freshly loaded array does for as long as it lives.
class TapeRecorder {
 public:
  explicit TapeRecorder(TileArray& array);
  ~TapeRecorder();
  TapeRecorder(const TapeRecorder&) = delete;
  TapeRecorder& operator=(const TapeRecorder&) = delete;

  /// For what the sequence writes while the array stands still.
  Track& sequence() { return sequence_; }
  /// The array has come to a stop.
  void end_phase();
  /// Nothing if the call was too long, or did what a tape cannot.
  std::optional<Tape> finish(std::span<const Tensor> tensors);

 private:
  void add_phase(std::span<Track> tracks);

  TileArray& array_;
  Track sequence_;
  std::vector<Track> islands_;
  std::optional<Tape> tape_ = Tape();
};

}  // namespace ironsand::machine
