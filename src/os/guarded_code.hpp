#pragma once

// Runs code that may fault, spin or block, and comes back with a description of what happened.
// Users' kernels run this way, so that none of them can end or hang the process.

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "os/watchdog.hpp"

namespace ironsand::os {

/// Why a call did not return.
struct Fault {
  enum class Cause {
    none,
    bad_address,
    bad_call,
    stack_overflow,
    stack_overrun,
    arithmetic,
    trap,
    abort
  };

  Cause cause = Cause::none;
  /// Set if the watchdog ended the call. `cause` then says nothing.
  StopReason stop = StopReason::none;
  const void* address = nullptr;
  /// The guarded code's own frames, innermost first.
  std::array<const void*, 8> frames = {};
  std::size_t frame_count = 0;
};

/// One range of machine code, in which at most one call is under way at a time.
class GuardedCode final : private Watched {
 public:
  using Function = void (*)(const void* argument);

  GuardedCode(std::span<std::byte> code, double patience_seconds);
  ~GuardedCode();
  GuardedCode(const GuardedCode&) = delete;
  GuardedCode& operator=(const GuardedCode&) = delete;

  double patience_seconds() const override { return patience_seconds_; }

  /// Returns false if the call did not return, and `fault` then says why. Exceptions pass through.
  bool run(Function function, const void* argument);
  const Fault& fault() const { return fault_; }

  /// The guarded code calls out between these two. What it calls runs unguarded, may take any time,
  /// and may come back on another thread.
  void leave();
  void enter();

 private:
  std::uint64_t crossings() const override { return crossings_.load(std::memory_order_relaxed); }
  void stop(std::uint64_t crossings, StopReason reason) override;

  static void install_handlers();
  static void on_fault(int signal, siginfo_t* info, void* context);
  static void on_nudge(int signal, siginfo_t* info, void* context);
  void catch_fault(int signal, const siginfo_t& info, void* context);
  Fault::Cause cause_of(int signal, const void* context) const;
  [[noreturn]] void abandon_call(const void* context);
  void allow_execution();

  std::span<std::byte> code_;
  double patience_seconds_;
  /// Calls have a stack of their own, so an overrun of a local array cannot reach the caller's.
  std::shared_ptr<std::byte> stack_;
  sigjmp_buf recovery_ = {};
  Fault fault_;
  int frames_seen_ = 0;
  /// Those of the caller.
  std::uint64_t float_modes_ = 0;
  /// A nudge has found the stopped call outside its own code.
  bool was_blocked_ = false;
  std::atomic<int> thread_ = 0;
  std::atomic<std::uint64_t> crossings_ = 0;
  std::atomic<std::uint64_t> stopped_crossings_ = 0;
  std::atomic<StopReason> stop_reason_ = StopReason::none;
  /// How often the watchdog has found the stopped call still under way.
  std::atomic<int> nudges_ = 0;
};

}  // namespace ironsand::os
