#pragma once

// A core in a simulation. It takes the path that the call's record gives and computes nothing, but
// its locks, traced code and kernels take time.

#include <vector>

#include "timing/core_model.hpp"
#include "timing/timed_stream.hpp"

namespace ironsand::timing {

class TimedCore final : public Process {
 public:
  TimedCore(SharedState& shared, int id, const CoreModel& model, const machine::CoreState& start,
            machine::CoreSeries series, std::int64_t repeats);

  void act() override;
  /// As its control register does.
  void control(bool restarts, bool runs);

  /// The words that wait for it on its cascade.
  Counter cascade_in;
  Counter* cascade_out = nullptr;
  int stream_in = ir::none, stream_out = ir::none;
  std::deque<TimedChannel>* channels = nullptr;
  /// Kernels of which a call counted nothing.
  std::vector<ir::KernelId> uncounted;

 private:
  /// Each of these is false if the core must wait or sleep first.
  bool perform(const Instruction& in);
  bool acquire(const Instruction& in);
  bool use_lock(const Instruction& in);
  bool call(const Instruction& in);
  bool go_on_in_kernel(const CoreModel::Call& call, const StateChange& working);
  bool use_port(const machine::PortEvent& event, const Location* where);

  void enter_loop(const Instruction& in);
  void begin_blocking_kernel(const CoreModel::Call& call);
  void end_kernel(const CoreModel::Call& call);
  void draw_marks();
  void go_to(std::int64_t instruction);

  SharedState& shared_;
  const Bytecode& code_;
  const CoreModel& model_;
  int track_;
  machine::CoreSeries series_;
  std::int64_t repeats_left_;

  int at_ = 0;
  /// Of traced code since it last slept.
  double owed_cycles_ = 0;
  /// What the last note said.
  std::int64_t noted_ = 0;
  std::vector<int> held_;
  /// By a loop's last instruction.
  std::vector<std::int64_t> passes_left_;

  bool is_in_kernel_ = false;
  double kernel_began_ = 0;
  std::int64_t kernel_counted_ = 0;
  /// In a kernel that can block: its fixed cost for each use of a port, and whether the work before
  /// the next use is done.
  double cycles_per_event_ = 0;
  bool has_worked_ = false;
  bool has_stalled_ = false;
  bool is_enabled_ = true;
};

}  // namespace ironsand::timing
