#include "os/watchdog.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <thread>

#include "os/process.hpp"
#include "os/signals.hpp"

namespace ironsand::os {
namespace {

// Time is counted in ticks, so that none passes while the process is suspended.
constexpr auto watchdog_tick = std::chrono::duration<double>(0.025);

std::atomic<bool> interrupt_came = false;
constinit SignalChain interrupt_chain;

void on_interrupt(int signal, siginfo_t* info, void* context) {
  interrupt_came = true;
  interrupt_chain.pass_on(signal, info, context);
}

/// The program's own handler only sets a flag, which a spinning kernel never reads. So this
/// listens too, but only during a long call, to leave the program's handling of signals alone.
void listen_for_interrupt(bool is_wanted) {
  struct sigaction current{};
  sigaction(SIGINT, nullptr, &current);
  if (!is_wanted) {
    interrupt_chain.uninstall(SIGINT, on_interrupt);
  } else if (current.sa_handler != SIG_DFL && current.sa_handler != SIG_IGN) {
    interrupt_chain.install(SIGINT, on_interrupt, current.sa_flags);
  }
}

class Watchdog {
 public:
  static Watchdog& get() {
    static auto& watchdog = *new Watchdog;  // Its thread may outlive static destructors.
    return watchdog;
  }

  void add(Watched& code) {
    const std::lock_guard lock(mutex_);
    start_thread();
    watched_[&code] = {};
  }

  void resume() {
    const std::lock_guard lock(mutex_);
    start_thread();
  }

  void remove(Watched& code) {
    const std::lock_guard lock(mutex_);
    watched_.erase(&code);
  }

 private:
  struct Sighting {
    std::uint64_t crossings = 0;
    std::int64_t ticks = 0;
    StopReason reason = StopReason::none;
  };

  Watchdog() {
    pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); },
                   [] {
                     get().has_thread_ = false;
                     get().mutex_.unlock();
                   });
  }

  void start_thread() {
    if (!has_thread_) std::thread([this] { patrol(); }).detach();
    has_thread_ = true;
  }

  void patrol() {
    bool is_listening = false;
    while (true) {
      std::this_thread::sleep_for(watchdog_tick);
      const std::lock_guard lock(mutex_);
      const bool has_long_call = look(interrupt_came.exchange(false));
      if (has_long_call || is_listening) listen_for_interrupt(has_long_call);
      is_listening = has_long_call;
      if (watched_.empty()) {
        has_thread_ = false;
        return;
      }
    }
  }

  /// Returns whether any call has lasted since the last look.
  bool look(bool is_interrupted) {
    bool has_long_call = false;
    for (auto& [code, seen] : watched_) {
      const std::uint64_t crossings = code->crossings();
      if (crossings != seen.crossings || crossings % 2 == 0) {
        seen = {crossings, 0};
        continue;
      }
      has_long_call = true;
      const double seconds = static_cast<double>(++seen.ticks) * watchdog_tick.count();
      const double patience = code->patience_seconds();
      if (is_interrupted) {
        seen.reason = StopReason::interrupt;
      } else if (patience > 0 && seconds > patience && !is_being_debugged()) {
        // A debugger may hold one thread at a breakpoint for as long as it likes.
        seen.reason = StopReason::impatience;
      }
      if (seen.reason != StopReason::none) code->stop(crossings, seen.reason);
    }
    return has_long_call;
  }

  std::mutex mutex_;
  std::map<Watched*, Sighting> watched_;
  bool has_thread_ = false;
};

}  // namespace

void watch(Watched& code) { Watchdog::get().add(code); }
void unwatch(Watched& code) { Watchdog::get().remove(code); }
void resume_watching() { Watchdog::get().resume(); }

}  // namespace ironsand::os
