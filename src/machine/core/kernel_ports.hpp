#pragma once

// A kernel can wait in the middle of its code, for the cascade, a stream port or a lock. Such a
// kernel runs on a stack of its own, and these are the functions through which it waits.

#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "ironsand/core/core_context.hpp"
#include "machine/dma/stream.hpp"
#include "machine/record/core_log.hpp"
#include "machine/state.hpp"
#include "os/fiber.hpp"

namespace ironsand::machine {

/// The words between two neighbouring cores.
struct CascadeLink {
  static constexpr std::size_t capacity = 4;

  Actor* source;
  Actor* target;
  std::deque<std::array<std::byte, cascade_word_bytes>> words = {};
  ClockQueue clocks = {};
};

/// What a kernel that can block calls, and the stack that it blocks on.
class KernelPorts final : public CorePorts {
 public:
  struct StreamPort {
    Stream* stream = nullptr;
    int channel = ir::none;
  };

  KernelPorts(Hardware& hardware, const ir::Core& core, Actor& actor, CoreLog& log, Agent* agent)
      : hardware_(hardware), core_(core), actor_(actor), log_(log), agent_(agent) {}

  void put_cascade(const void* word) override;
  void get_cascade(void* word) override;
  void put_stream(std::uint32_t word) override;
  std::uint32_t get_stream() override;
  void acquire_lock(unsigned id, int amount) override;
  void release_lock(unsigned id, int amount) override;

  /// Runs `call`, or goes on with the one that is waiting. Returns whether it has ended.
  bool run(const std::function<void()>& call, Location where);
  bool is_waiting() const { return fiber_ && fiber_->is_suspended(); }
  void reset();

  CascadeLink* cascade_out = nullptr;
  CascadeLink* cascade_in = nullptr;
  StreamPort stream_out, stream_in;
  /// What it waits for, while it does.
  PortWait wait = PortWait::lock;
  ir::LockId awaited_lock = ir::none;
  int awaited_amount = 0;

 private:
  template <class Attempt>
  void block_until(PortWait reason, const Attempt& attempt);
  ir::LockId lock_numbered(unsigned id);
  /// The kernel is abandoned, as no exception can pass through its frames.
  [[noreturn]] void refuse(std::string message);

  Hardware& hardware_;
  const ir::Core& core_;
  Actor& actor_;
  CoreLog& log_;
  Agent* agent_;
  std::unique_ptr<os::Fiber> fiber_;
  Location call_line_ = Location::unknown();
  std::optional<Diagnostic> refusal_;
};

}  // namespace ironsand::machine
