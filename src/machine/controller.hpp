#pragma once

// The controller is what a sequence drives the array through: it queues tasks, writes registers and
// waits for tokens. It outlasts each sequence, as the transfers that one leaves running do.

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "machine/array.hpp"
#include "machine/check/transfers.hpp"
#include "machine/dma/control_port.hpp"
#include "machine/host_use.hpp"
#include "machine/rules/registers.hpp"
#include "machine/shortcuts/replay.hpp"

namespace ironsand::machine {

/// Queuing a transfer runs nothing. The array runs when the sequence waits, before it changes
/// anything that an actor could still see, and before the call returns.
class Controller final : public RegisterEffects {
 public:
  /// Without `keeps_state`, the array must be loaded anew after every call.
  Controller(TileArray& array, bool keeps_state);
  /// Lets go of the tensors of earlier calls. The array must be loaded anew with it.
  void reset();

  /// Calls from now on run this Image's sequence, and note what they reach in `uses`, which may be
  /// empty. The Image has the array's ids.
  void use_sequence(std::shared_ptr<const Image> image, std::span<HostUse> uses);
  /// `tensors` are by parameter, with any spare ones after them. `recorder` may be null.
  void begin_call(std::span<const Tensor> tensors, ReplayRecorder* recorder);
  void end_call();
  CallData& this_call() { return *calls_.back(); }

  /// Runs the array until nothing can move.
  void settle();
  /// Takes a token of the channel, or throws the explanation of why none can come.
  void await(int channel, const Location& where);
  /// As if the packet had come by a flow.
  void send(const ir::ControlPacket& packet, const Location& where);

  void before_visible_write() override { settle(); }
  bool is_queued(const WrittenDescriptor& descriptor) const override;
  std::uint32_t read_memory(BufferByte at) override;
  void write_memory(BufferByte at, std::uint32_t value, std::uint32_t mask,
                    const Location& where) override;
  std::int64_t lock_value(ir::LockId lock) const override {
    return array_.hardware.locks[lock].value;
  }
  void set_lock(ir::LockId lock, int value) override { array_.hardware.set_lock(lock, value); }
  void check_bounds(const EncodedDescriptor& descriptor, int channel) override;
  void push(int channel, const QueuedTask& task) override;
  void reset_channel(int channel) override;
  void control_core(int core, bool restarts, bool runs) override;

  TransferChecks checks;
  Registers registers;

 private:
  [[noreturn]] void refuse_reach(const EncodedDescriptor& descriptor, int channel);
  std::uint64_t constant_tensors(std::span<const Tensor> tensors) const;
  void end_aliases();
  void release_finished_calls();
  void forget_calls();

  TileArray& array_;
  const Image* sequence_;
  /// Null while the sequence is the array's own.
  std::shared_ptr<const Image> other_sequence_;
  std::span<HostUse> uses_;
  bool keeps_state_;
  /// A control packet can write a register while the array runs.
  bool is_settling_ = false;
  ReplayRecorder* recorder_ = nullptr;
  /// The last is this call's.
  std::vector<std::unique_ptr<CallData>> calls_;
  std::deque<ControlPort> control_ports_;
};

}  // namespace ironsand::machine
