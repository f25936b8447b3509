#pragma once

#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdint>

#include "kernels/user/call.hpp"
#include "kernels/user/load.hpp"
#include "kernels/user/watchdog.hpp"

namespace ironsand::user_kernels {

/// A function of an instance, ready to be called.
struct Callee {
  Kernel kernel;
  Location definition;
  void* address;
  CallPlan plan;
  bool uses_ports;
};

/// Runs the functions of one instance, and turns a fault or an endless loop into an `Error`.
class Guard final : public Watched, private CorePorts {
 public:
  Guard(const Library& library, double patience_seconds, Location where);
  ~Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;

  const Instance& instance() const { return instance_; }
  double patience_seconds() const override { return patience_seconds_; }

  void run(const Callee& callee, CoreContext& core, const Scalar* arguments);

  /// Counts entries into and exits from the user's code, so it is odd while that runs.
  std::uint64_t crossings() const override { return crossings_.load(std::memory_order_relaxed); }
  /// From any thread: ends the call if `crossings` is still the count. The code loses its right to
  /// execute, so the kernel stops by a fault in its own code, never inside `malloc` or `printf`.
  void stop(std::uint64_t crossings, Reason reason) override;

 private:
  static void install_fault_handlers();
  static void on_fault(int signal, siginfo_t* info, void* context);
  void catch_fault(int signal, const siginfo_t& info, void* context);
  void thaw();
  bool owns(const void* code) const;
  [[noreturn]] void throw_fault(const Callee& callee);

  void enter();
  void leave();
  /// The machine's code runs unguarded, and may come back on another thread.
  template <class Action>
  void use_ports(const Action& action);
  void put_cascade(const void* word) override;
  void get_cascade(void* word) override;
  void put_stream(std::uint32_t word) override;
  std::uint32_t get_stream() override;
  void acquire_lock(unsigned id, int amount) override;
  void release_lock(unsigned id, int amount) override;

  struct Fault {
    int signal = 0;
    const void* address = nullptr;
    Reason reason = Reason::none;
    bool overflows_stack = false;
    /// The instance's own frames, innermost first.
    std::array<const void*, 8> frames = {};
    std::size_t frame_count = 0;
    int frames_seen = 0;
  };

  Instance instance_;
  double patience_seconds_;
  bool prints_;
  CoreContext* core_ = nullptr;
  CorePorts* machine_ports_ = nullptr;
  // Not on the stack, which a kernel may have overrun.
  sigjmp_buf recovery_ = {};
  Fault fault_;
  std::atomic<std::uint64_t> crossings_ = 0;
  std::atomic<std::uint64_t> stopped_crossings_ = 0;
  std::atomic<Reason> stop_reason_ = Reason::none;
};

}  // namespace ironsand::user_kernels
