#include "os/signals.hpp"

#include <cstddef>
#include <memory>

namespace ironsand::os {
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

void SignalChain::install(int signal, SignalHandler handler, int flags) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  if (action.sa_sigaction == handler) return;
  replaced_ = action;
  const bool takes_info = (action.sa_flags & SA_SIGINFO) != 0 && action.sa_handler != SIG_IGN;
  with_info_ = takes_info ? action.sa_sigaction : nullptr;
  plain_ = takes_info ? SIG_DFL : action.sa_handler;
  action.sa_sigaction = handler;
  action.sa_flags = flags | SA_SIGINFO;
  sigemptyset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

void SignalChain::uninstall(int signal, SignalHandler handler) const {
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  if (current.sa_sigaction == handler) sigaction(signal, &replaced_, nullptr);
}

void SignalChain::pass_on(int signal, siginfo_t* info, void* context) const {
  const auto plain = plain_.load();
  if (const SignalHandler with_info = with_info_) {
    with_info(signal, info, context);
  } else if (plain != SIG_DFL && plain != SIG_IGN) {
    plain(signal);
  } else if (signal != SIGURG && (plain == SIG_DFL || info->si_code > 0)) {
    // SIGURG is ignored by default, and a fault cannot be ignored.
    end_by_signal(signal);
  }
}

void end_by_signal(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

[[gnu::noinline]] void provide_signal_stack() { static thread_local const SignalStack stack; }

}  // namespace ironsand::os
