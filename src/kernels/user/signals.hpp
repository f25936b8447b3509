#pragma once

#include <csignal>

namespace ironsand::user_kernels {

using SignalHandler = void (*)(int, siginfo_t*, void*);

/// Installs `handler` unless it is the current one, and keeps what it replaces in `earlier`.
void put_handler_first(int signal, SignalHandler handler, int flags, struct sigaction& earlier);
/// From a handler: does what `earlier` would have done with the signal.
void pass_signal_on(const struct sigaction& earlier, int signal, siginfo_t* info, void* context);
/// Gives this thread a stack for handlers if it has none, so that an overflow can be caught.
void provide_signal_stack();

}  // namespace ironsand::user_kernels
