#pragma once

// A core of the Machine, which runs one worker's bytecode. It acquires and releases objects and
// locks, calls kernels, and leaves arithmetic and loops to the interpreter.

#include <optional>
#include <vector>

#include "kernels/link.hpp"
#include "machine/check/kernel_watch.hpp"
#include "machine/core/interpreter.hpp"
#include "machine/core/kernel_ports.hpp"
#include "machine/core/vector_loop.hpp"
#include "machine/memory/alias.hpp"
#include "machine/record/core_log.hpp"

namespace ironsand::machine {

class Core final : public Actor, private KernelCaller, private Interpreter {
 public:
  /// Its place among the objects of a fifo.
  struct RingState {
    ir::EndId end;
    const ir::Ring* ring;
    std::vector<std::byte*> addresses;
    int oldest = 0;
    int held = 0;
    std::int64_t released = 0;
    const Instruction* last_release = nullptr;
    /// The registers that can point into its objects, if the core only reads those.
    std::optional<std::vector<int>> registers = {};
    bool is_analysed = false;
  };

  Core(Hardware& hardware, int index, Island& island, std::vector<LinkedKernel> kernels);
  void reset();
  Stop run() override;
  /// As its control register does. A restart keeps its memory.
  void control(bool restarts, bool runs);

  /// Only between calls.
  void set_listener(Listener* listener);
  /// Goes with `Findings::forget`.
  void forget_warnings();

  /// Whether some call is long enough that other threads could use the time.
  bool has_long_calls() const;

  /// The ring's table of addresses, if the core holds one object at a time and never writes it.
  std::byte** entries_if_only_read(int ring);
  /// Where a register keeps an address, for an alias of an explicit buffer to change.
  std::byte** pointer_in(int reg) { return &registers_[reg].pointer; }
  /// If it holds the slot's object, goes on with the copy in the slot's own memory.
  void follow(const AliasSlot& slot);

  void call_again(const Instruction& instruction, CoreContext context,
                  const Scalar* arguments) const override;
  std::span<const LinkedKernel> kernels() const { return kernels_; }

  // For a snapshot of the Machine's state.
  const ir::Core& worker() const { return worker_; }
  const Bytecode& code() const { return code_; }
  const Instruction& next_instruction() const { return *at_; }
  const std::vector<RingState>& rings() const { return rings_; }
  bool is_parked() const { return std::ranges::count(island_.parked, this) > 0; }
  /// The innermost endless loop that it has gone round, if any.
  const Instruction* last_repeat() const { return last_repeat_; }
  /// With the current one, for a loop that it is inside.
  std::int64_t passes_left(const Instruction& loop) const {
    return count_passes(registers_[loop.a].integer, registers_[loop.b].integer,
                        registers_[loop.c].integer);
  }
  void record_marks(bool on) { context_.marks = on ? &log : nullptr; }

  CoreLog log;
  KernelPorts ports;

 private:
  /// With `in_steps`, it tells the listener of each instruction.
  template <bool in_steps>
  Stop run_code();
  bool acquire(const Instruction& instruction);
  void release(const Instruction& instruction);
  bool use_lock(const Instruction& instruction);
  void check_held(const Instruction& instruction);
  bool call(const Instruction& instruction);
  Error blame_call(const Instruction& instruction, const Error& error) const;
  void copy(const Instruction& instruction);
  void observe(const Instruction& access, const std::byte* address, std::int64_t bytes) override;
  void report_access(const std::byte* address, std::int64_t bytes, Monitor::Use use,
                     Location where);
  void print(const Instruction& instruction) override;
  void add_runner(Diagnostic& diagnostic) const override;

  Hardware& hardware_;
  int index_;
  const ir::Core& worker_;
  Agent* agent_;
  std::vector<LinkedKernel> kernels_;
  std::vector<RingState> rings_;
  std::vector<VectorLoop> vector_loops_;
  std::optional<KernelWatch> watch_;
  std::vector<Scalar> arguments_;
  CoreContext context_;
  const Instruction* at_ = nullptr;
  const Instruction* last_repeat_ = nullptr;
  /// Laps since it last changed a lock.
  int idle_repeats_ = 0;
  bool is_enabled_ = true;
  /// The monitor follows its accesses.
  bool is_monitored_ = false;
  bool runs_in_steps_ = false;
  std::set<const Instruction*> warned_;
};

}  // namespace ironsand::machine
