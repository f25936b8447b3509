#pragma once

#include <deque>
#include <vector>

#include "machine/core/interpreter.hpp"
#include "timing/timed_stream.hpp"

namespace ironsand::timing {

/// The sequence in a replay. It depends on its numbers alone, so it is simply run again.
class TimedSequence final : public Party, private machine::Interpreter {
 public:
  /// If it `settles`, it sets a lock only once nothing else can move, as the Machine does.
  TimedSequence(Stage& stage, std::deque<TimedChannel>& channels,
                const std::vector<std::int64_t>& numbers, bool settles);

  void act() override;
  bool has_ended() const { return has_ended_; }
  /// Nothing can move. Returns whether that is what it was waiting for.
  bool go_on_after_settling();

  std::int64_t waits = 0;

 private:
  struct Configured {
    const ChannelOperation* operation;
    const EncodedChain* chain;
  };

  /// Each is false if the sequence must wait or sleep first.
  bool perform(const Instruction& in);
  bool configure(const Instruction& in, const ir::ConfigureTask& task);
  bool await(int channel, const Location& where);
  /// Sleeps the first time that an operation asks, and is true the second.
  bool has_spent(double nanoseconds);

  Stage& stage_;
  std::deque<TimedChannel>& channels_;
  const Instruction* at_;
  std::vector<Configured> configured_;
  std::deque<EncodedChain> computed_chains_;
  bool settles_;
  bool is_settling_ = false, has_settled_ = false;
  bool is_spending_ = false;
  bool has_ended_ = false;
};

}  // namespace ironsand::timing
