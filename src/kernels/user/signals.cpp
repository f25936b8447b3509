#include "kernels/user/signals.hpp"

#include <cstddef>
#include <memory>

namespace ironsand::user_kernels {
namespace {

class SignalStack {
 public:
  SignalStack() {
    stack_t current{};
    sigaltstack(nullptr, &current);
    if ((current.ss_flags & SS_DISABLE) == 0) return;
    constexpr std::size_t bytes = 128 << 10;
    memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    const stack_t own{.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = bytes};
    sigaltstack(&own, nullptr);
  }
  ~SignalStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (memory_) sigaltstack(&none, nullptr);
  }

 private:
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace

void put_handler_first(int signal, SignalHandler handler, int flags, struct sigaction& earlier) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  if (action.sa_sigaction == handler) return;
  earlier = action;
  action.sa_sigaction = handler;
  action.sa_flags = flags | SA_SIGINFO;
  sigemptyset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

void pass_signal_on(const struct sigaction& earlier, int signal, siginfo_t* info, void* context) {
  if (earlier.sa_handler == SIG_IGN && info->si_code <= 0) return;
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

[[gnu::noinline]] void provide_signal_stack() { static thread_local const SignalStack stack; }

}  // namespace ironsand::user_kernels
