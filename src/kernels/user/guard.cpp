#include "kernels/user/guard.hpp"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "core/fail.hpp"
#include "kernels/user/dwarf.hpp"
#include "kernels/user/locate.hpp"
#include "kernels/user/signals.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::array fault_signals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
constinit std::array<SignalChain, NSIG> fault_chains;

struct GuardedThread {
  Guard* running;
  bool has_signal_stack;
  bool is_passing_on;
};

/// Out of line, or the compiler would keep the address across a move to another thread.
[[gnu::noinline]] GuardedThread& guarded_thread() {
  // This model never allocates, so a signal handler may use it.
  [[gnu::tls_model("initial-exec")]] static thread_local GuardedThread thread;
  asm volatile("");
  return thread;
}

std::uintptr_t stack_pointer_in(const void* context) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return machine.gregs[REG_RSP];
#else
  return machine.sp;
#endif
}

bool may_print(const Library& library) {
  const std::string_view symbols = elf_section(library.bytes, ".dynstr");
  return std::ranges::any_of(std::array{"printf", "puts", "putc", "fwrite"},
                             [&](const char* name) { return symbols.find(name) != symbols.npos; });
}

std::string describe_fault(int signal, const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  switch (signal) {
    case SIGFPE:
      return "it divided an integer by zero, or the quotient overflowed";
    case SIGABRT:
      return "it aborted, as on a failed assertion or an overrun of a local array";
    case SIGILL:
    case SIGTRAP:
      return "it reached a trap or an illegal instruction";
    default:
      return number != 0 && number < 4096 ? "it used an address just past a null pointer"
             : number == 0                ? "it used a null, wild or misaligned pointer"
                           : fmt::format("it used address {:#x}, which is not its memory", number);
  }
}

}  // namespace

Guard::Guard(const Library& library, double patience_seconds, Location where)
    : instance_(library, where), patience_seconds_(patience_seconds), prints_(may_print(library)) {
  install_fault_handlers();
  watch(*this);
}

Guard::~Guard() {
  unwatch(*this);
  if (stop_reason_ != Reason::none) thaw();
}

void Guard::run(const Callee& callee, CoreContext& core, const Scalar* arguments) {
  instance_.attach(core);
  core_ = &core;
  machine_ports_ = core.ports;
  if (sigsetjmp(recovery_, 0) != 0) throw_fault(callee);
  if (callee.uses_ports && core.ports != nullptr) core.ports = this;
  if (core.marks != nullptr) core.marks->begin_kernel();
  enter();
  try {
    callee.plan.call(callee.address, arguments);
    instance_.tell_work();
  } catch (...) {
    leave();
    core_->ports = machine_ports_;
    throw;
  }
  leave();
  core_->ports = machine_ports_;
}

void Guard::enter() {
  GuardedThread& thread = guarded_thread();
  if (!thread.has_signal_stack) {
    provide_signal_stack();
    thread.has_signal_stack = true;
  }
  thread.running = this;
  crossings_.store((crossings() + 1) | 1, std::memory_order_relaxed);
}

void Guard::leave() {
  guarded_thread().running = nullptr;
  crossings_.store((crossings() | 1) + 1, std::memory_order_relaxed);
  // Python has a buffer of its own, so this one would otherwise come out last.
  if (prints_) std::fflush(stdout);
}

template <class Action>
void Guard::use_ports(const Action& action) {
  leave();
  core_->ports = machine_ports_;
  action(*machine_ports_);
  core_->ports = this;
  enter();
}

void Guard::put_cascade(const void* word) {
  use_ports([&](CorePorts& ports) { ports.put_cascade(word); });
}
void Guard::get_cascade(void* word) {
  use_ports([&](CorePorts& ports) { ports.get_cascade(word); });
}
void Guard::put_stream(std::uint32_t word) {
  use_ports([&](CorePorts& ports) { ports.put_stream(word); });
}
std::uint32_t Guard::get_stream() {
  std::uint32_t word = 0;
  use_ports([&](CorePorts& ports) { word = ports.get_stream(); });
  return word;
}
void Guard::acquire_lock(unsigned id, int amount) {
  use_ports([&](CorePorts& ports) { ports.acquire_lock(id, amount); });
}
void Guard::release_lock(unsigned id, int amount) {
  use_ports([&](CorePorts& ports) { ports.release_lock(id, amount); });
}

void Guard::stop(std::uint64_t crossings, Reason reason) {
  if (stop_reason_ != Reason::none) return;
  install_fault_handlers();
  stopped_crossings_ = crossings;
  stop_reason_ = reason;
  mprotect(instance_.code().data(), instance_.code().size(), PROT_READ);
}

void Guard::thaw() {
  mprotect(instance_.code().data(), instance_.code().size(), PROT_READ | PROT_EXEC);
  stop_reason_ = Reason::none;
}

bool Guard::owns(const void* code) const {
  const auto start = reinterpret_cast<std::uintptr_t>(instance_.code().data());
  return reinterpret_cast<std::uintptr_t>(code) - start < instance_.code().size();
}

void Guard::install_fault_handlers() {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  // Not blocked in the handler, so that a signal that is passed back arrives within it.
  for (const int signal : fault_signals) {
    fault_chains[signal].install(signal, on_fault, SA_ONSTACK | SA_NODEFER);
  }
}

void Guard::on_fault(int signal, siginfo_t* info, void* context) {
  GuardedThread& thread = guarded_thread();
  const bool is_from_outside = info->si_code <= 0 && info->si_pid != getpid();
  if (thread.running != nullptr && !is_from_outside) {
    thread.running->catch_fault(signal, *info, context);
  } else if (thread.is_passing_on) {
    // The earlier handler had this one before it, and has passed the signal back.
    end_by_signal(signal);
  } else {
    thread.is_passing_on = true;
    fault_chains[signal].pass_on(signal, info, context);
    thread.is_passing_on = false;
  }
}

void Guard::catch_fault(int signal, const siginfo_t& info, void* context) {
  // The jump saves no mask, which would cost a system call for each kernel call.
  pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr);
  // A second fault is the unwinder's, on a damaged stack.
  if (fault_.signal != 0) siglongjmp(recovery_, 1);
  if (const Reason reason = stop_reason_; reason != Reason::none && signal == SIGSEGV) {
    const bool is_late = stopped_crossings_ != crossings();
    thaw();
    if (is_late) return;
    fault_.reason = reason;
  }
  constexpr std::uintptr_t near = 1 << 16;
  fault_.signal = signal;
  fault_.address = info.si_code > 0 ? info.si_addr : nullptr;
  fault_.overflows_stack =
      signal == SIGSEGV &&
      stack_pointer_in(context) - reinterpret_cast<std::uintptr_t>(fault_.address) + 4096 < near;
  const auto visit = [](_Unwind_Context* frame, void* self) {
    constexpr int deepest = 64;
    auto& guard = *static_cast<Guard*>(self);
    Fault& fault = guard.fault_;
    int is_exact = 0;
    const std::uintptr_t next = _Unwind_GetIPInfo(frame, &is_exact);
    const auto* code = reinterpret_cast<const void*>(is_exact != 0 ? next : next - 1);
    if (guard.owns(code)) fault.frames[fault.frame_count++] = code;
    const bool is_done = fault.frame_count == fault.frames.size() || ++fault.frames_seen == deepest;
    return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, this);
  siglongjmp(recovery_, 1);
}

void Guard::throw_fault(const Callee& callee) {
  leave();
  core_->ports = machine_ports_;
  const Fault fault = std::exchange(fault_, {});
  Location where = Location::unknown();
  for (std::size_t i = 0; i < fault.frame_count && !where.known(); ++i) {
    where = locate_kernel_code(fault.frames[i]);
  }
  if (!where.known()) where = callee.definition;

  const std::string& name = callee.kernel.symbol();
  Diagnostic diagnostic{Kind::no_progress, where, ""};
  if (fault.reason == Reason::interrupt) {
    diagnostic.message = fmt::format("kernel '{}' was interrupted here", name);
  } else if (fault.reason == Reason::impatience) {
    diagnostic.message = fmt::format(
        "kernel '{}' has not returned after {:g} s, and was stopped here", name, patience_seconds_);
    diagnostic.notes.push_back(
        {where, "if it is only slow, set IRONSAND_PATIENCE to more seconds, or to 0 for no limit"});
  } else if (const char* call = std::exchange(core_->unsupported, nullptr)) {
    diagnostic.kind = Kind::unsupported;
    diagnostic.message = fmt::format("kernel '{}' uses {}, which is not modelled", name, call);
  } else {
    const char* misuse = std::exchange(core_->misuse, nullptr);
    diagnostic.kind = Kind::crash;
    diagnostic.message =
        fmt::format("kernel '{}' crashed: {}", name,
                    misuse != nullptr       ? misuse
                    : fault.overflows_stack ? "it overflowed the host's stack"
                                            : describe_fault(fault.signal, fault.address));
  }
  diagnostic.notes.push_back({callee.kernel.where(), fmt::format("'{}' is declared here", name)});
  throw Error(std::move(diagnostic));
}

}  // namespace ironsand::user_kernels
