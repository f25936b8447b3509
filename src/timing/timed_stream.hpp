#pragma once

// DMA channels and streams in a replay. They follow the Machine's rules, but move only counts.

#include <deque>
#include <vector>

#include "timing/stage.hpp"

namespace ironsand::timing {

class TimedChannel final : public Party {
 public:
  /// It stops once it has sent well over `recorded_bytes`, as the Machine left it at some time.
  TimedChannel(Stage& stage, int id, const machine::StartState::Channel& start,
               std::int64_t recorded_bytes);
  /// Finds the other ends of its stream.
  void connect(std::deque<TimedChannel>& channels);

  void enqueue(const EncodedChain& chain, bool issues_token);
  void act() override;

  // For a core's stream port. A party that is refused is woken when it may try again.
  bool put_word(Party& core);
  bool get_word(Party& core);

  Counter tokens;

 private:
  struct Task {
    const EncodedChain* chain;
    bool issues_token;
  };
  struct Path {
    const Route* route;
    std::vector<TimedChannel*> receivers;
  };

  /// Goes on to a descriptor with bytes to move, if the tasks, the locks and the time allow.
  bool advance();
  void finish_descriptor();
  void finish_task();
  void receive();
  bool open_path();
  std::int64_t sendable() const;
  void send();
  void arrive();
  /// The bytes of DDR's bandwidth that moving this many takes.
  double ddr_load(std::int64_t bytes);
  bool is_on_ddr() const { return remaining_ > 0 && descriptor_->source->host != ir::none; }
  void wake_senders();
  void draw(Activity activity) const { stage_.draw(track_, {activity, ir::none, nullptr, id_}); }

  Stage& stage_;
  int id_, track_;
  bool sends_, is_port_;
  std::int64_t budget_;

  std::deque<Task> tasks_;
  const EncodedDescriptor* descriptor_ = nullptr;
  std::int64_t runs_left_, remaining_;
  /// It has the descriptor's lock, and sleeps while the descriptor is set up.
  bool is_setting_up_ = false;
  bool is_first_of_task_ = false;
  Counter port_users_;

  // Of a sender.
  std::vector<Path> paths_;
  const Path* path_ = nullptr;
  std::int64_t moving_ = 0;

  // Of a receiver.
  std::vector<TimedChannel*> senders_;
  std::int64_t in_flight_;
  /// The sender whose descriptor it is in the middle of.
  const TimedChannel* taken_by_ = nullptr;
  bool is_receiving_ = false;
};

}  // namespace ironsand::timing
