#pragma once

// Handling a signal without taking it away from the program that has loaded this library.
// Only this layer includes it; the others use `GuardedCode`.

#include <atomic>
#include <csignal>

namespace ironsand::os {

using SignalHandler = void (*)(int, siginfo_t*, void*);

/// A handler that runs before the program's own, and can pass the signal on to it.
class SignalChain {
 public:
  /// Does nothing if `handler` is the current one.
  void install(int signal, SignalHandler handler, int flags);
  /// Puts back what `install` replaced, unless the program has set another handler since.
  void uninstall(int signal, SignalHandler handler) const;
  /// From the handler: does what the replaced one would have done.
  void pass_on(int signal, siginfo_t* info, void* context) const;

 private:
  struct sigaction replaced_{};
  // What a handler on any thread reads of it.
  std::atomic<void (*)(int)> plain_ = nullptr;
  std::atomic<SignalHandler> with_info_ = nullptr;
};

/// From a handler: what the signal does by default.
void end_by_signal(int signal);

/// Gives this thread a stack for handlers if it has none, so that an overflow can be caught.
void provide_signal_stack();

}  // namespace ironsand::os
