#pragma once

// A DMA channel in a simulation. It walks its tasks and shares its stream by the Machine's own
// rules, in machine/rules, but it moves only counts of bytes, and each move takes time.

#include <deque>
#include <span>
#include <vector>

#include "machine/rules/channel_walker.hpp"
#include "machine/rules/stream.hpp"
#include "timing/shared_state.hpp"

namespace ironsand::timing {

class TimedChannel final : public Process, public machine::ChannelWalker<TimedChannel> {
 public:
  /// It stops once it has sent well over `recorded_bytes`, as the Machine left it at some time.
  TimedChannel(SharedState& shared, int id, std::int64_t recorded_bytes);
  /// Finds the other ends of its stream.
  void connect(std::deque<TimedChannel>& channels);
  /// Goes to where the last call left it. Its tasks' descriptors are added to `earlier`.
  void resume(const machine::ChannelState& state, machine::DescriptorTables& tables,
              machine::CallData& earlier);

  void enqueue(const machine::QueuedTask& task);
  /// Drops its tasks, as a reset through its control register does.
  void abort();
  void act() override;

  // For a core's stream port. A process that is refused is woken when it may try again.
  bool put_word(Process& core);
  bool get_word(Process& core);

  // As a receiver, for the rules of streams.
  std::int64_t wanted() const { return remaining(); }
  std::int64_t held() const { return held_; }
  bool is_port() const { return is_port_; }
  const void* taken_by = nullptr;

  Counter tokens;
  /// What the Machine found in the headers that its data has still to give.
  std::span<const std::uint8_t> packet_ids;
  std::int64_t bytes_moved = 0;

 private:
  using Path = machine::Path<TimedChannel>;

  friend class machine::ChannelWalker<TimedChannel>;
  void begin_task(const machine::QueuedTask& /*task*/) { is_first_of_task_ = true; }
  bool acquire(const ir::LockUse& use);
  bool begin_descriptor();
  void end_descriptor();
  void end_task(const machine::QueuedTask& task);

  /// Goes on to a descriptor with bytes to move, if the tasks, the locks and the time allow.
  bool can_move();
  void moved(std::int64_t bytes);
  void receive();
  bool open_path();
  bool open_by_first_word();
  void send();
  void arrive();
  /// The bytes of DDR's bandwidth that moving this many takes.
  double ddr_load(std::int64_t bytes);
  bool is_on_ddr() const { return remaining() > 0 && descriptor().host != ir::none; }
  void wake();
  void wake_senders();
  void draw(Activity activity) const { shared_.draw(track_, {activity, ir::none, nullptr, id_}); }

  SharedState& shared_;
  int id_, track_;
  bool sends_, is_port_;
  std::int64_t budget_;

  /// It has the descriptor's lock, and sleeps while the descriptor is set up.
  bool is_setting_up_ = false;
  bool is_first_of_task_ = false;
  Counter port_users_;

  // Of a sender.
  std::vector<Path> paths_;
  const Path* path_ = nullptr;
  /// The bytes that are on their way while it sleeps, and whether they go straight into memory.
  std::int64_t moving_ = 0;
  bool is_direct_ = false;

  // Of a receiver.
  std::vector<TimedChannel*> senders_;
  std::int64_t held_ = 0;
  bool is_receiving_ = false;
};

}  // namespace ironsand::timing
