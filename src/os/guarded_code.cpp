#include "os/guarded_code.hpp"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <cfenv>
#include <mutex>

#include "os/memory.hpp"
#include "os/signals.hpp"

// The sanitizers would have to be told of each change of stack, so their builds make none.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
extern "C" void ironsand_call_on_stack(const void* argument, void (*function)(const void*),
                                       std::byte* top);
// The frame is described, so that exceptions and debuggers find their way back to the caller.
asm(R"(
    .pushsection .text
    .globl ironsand_call_on_stack
    .hidden ironsand_call_on_stack
    .type ironsand_call_on_stack, @function
ironsand_call_on_stack:
    .cfi_startproc
    pushq %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    movq %rdx, %rsp
    callq *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size ironsand_call_on_stack, . - ironsand_call_on_stack
    .popsection
)");
#else
static void ironsand_call_on_stack(const void* argument, void (*function)(const void*),
                                   std::byte* /*top*/) {
  function(argument);
}
#endif

namespace ironsand::os {
namespace {

constexpr std::int64_t guarded_stack_bytes = 8 << 20;
constexpr std::int64_t stack_guard_bytes = 1 << 20;
/// The watchdog looks forty times a second, so this is one second.
constexpr int most_nudges = 40;

constexpr std::array fault_signals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
/// It is ignored by default, so one that arrives late does no harm.
constexpr int nudge_signal = SIGURG;
constinit std::array<SignalChain, NSIG> guard_chains;

struct GuardedThread {
  GuardedCode* running;
  /// 0 until the thread first enters guarded code, in this process.
  int id;
  bool is_passing_on;
};

/// Out of line, or the compiler would keep the address across a move to another thread.
[[gnu::noinline]] GuardedThread& guarded_thread() {
  // This model never allocates, so a signal handler may use it.
  [[gnu::tls_model("initial-exec")]] static thread_local GuardedThread thread;
  asm volatile("");
  return thread;
}

[[maybe_unused]] const int forgets_thread_id =
    pthread_atfork(nullptr, nullptr, [] { guarded_thread().id = 0; });

std::uintptr_t stack_pointer_in(const void* context) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return machine.gregs[REG_RSP];
#else
  return machine.sp;
#endif
}

const void* instruction_in(const void* context) {
  const mcontext_t& machine = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return reinterpret_cast<const void*>(machine.gregs[REG_RIP]);
#else
  return reinterpret_cast<const void*>(machine.pc);
#endif
}

/// After a call of an address that has no code: goes back to the call, so that it can be unwound.
void step_back_to_call(void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  machine.gregs[REG_RIP] = *reinterpret_cast<const greg_t*>(machine.gregs[REG_RSP]) - 1;
  machine.gregs[REG_RSP] += sizeof(greg_t);
#else
  constexpr int link_register = 30;
  machine.pc = machine.regs[link_register] - 1;
#endif
}

/// The rounding, flushing and trapping of this thread's floats.
std::uint64_t float_modes() {
#if defined(__x86_64__)
  constexpr unsigned exception_flags = 0x3f;
  return __builtin_ia32_stmxcsr() & ~exception_flags;
#else
  std::uint64_t modes = 0;
  asm volatile("mrs %0, fpcr" : "=r"(modes));
  return modes;
#endif
}

/// Guarded code must not change the arithmetic of the program that called it.
void restore_float_modes(std::uint64_t modes) {
  if (float_modes() == modes) return;
  std::fesetenv(FE_DFL_ENV);
#if defined(__x86_64__)
  __builtin_ia32_ldmxcsr(static_cast<unsigned>(modes));
#else
  asm volatile("msr fpcr, %0" : : "r"(modes));
#endif
}

bool lies_in(const void* address, const void* start, std::size_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(start) <
         bytes;
}

}  // namespace

GuardedCode::GuardedCode(std::span<std::byte> code, double patience_seconds)
    : code_(code),
      patience_seconds_(patience_seconds),
      stack_(map_guarded(guarded_stack_bytes, stack_guard_bytes)) {
  install_handlers();
  watch(*this);
}

GuardedCode::~GuardedCode() {
  unwatch(*this);
  if (stop_reason_ != StopReason::none) allow_execution();
}

bool GuardedCode::run(Function function, const void* argument) {
  // The jump saves no signal mask, which would cost a system call for each call.
  if (sigsetjmp(recovery_, 0) != 0) {
    leave();
    frames_seen_ = 0;
    was_blocked_ = false;
    return false;
  }
  enter();
  try {
    ironsand_call_on_stack(argument, function, stack_.get() + guarded_stack_bytes);
  } catch (...) {
    leave();
    throw;
  }
  leave();
  return true;
}

void GuardedCode::enter() {
  GuardedThread& thread = guarded_thread();
  if (thread.id == 0) {
    provide_signal_stack();
    resume_watching();
    thread.id = gettid();
  }
  thread.running = this;
  float_modes_ = float_modes();
  thread_.store(thread.id, std::memory_order_relaxed);
  crossings_.store((crossings() + 1) | 1, std::memory_order_relaxed);
}

void GuardedCode::leave() {
  guarded_thread().running = nullptr;
  restore_float_modes(float_modes_);
  crossings_.store((crossings() | 1) + 1, std::memory_order_relaxed);
}

// The code loses its right to execute, so the call ends by a fault in that code, and never inside
// `malloc` or `printf`. A call that is blocked in the system is nudged with a signal, which makes
// most waits return. Only one that ignores a second of that is abandoned where it stands.
void GuardedCode::stop(std::uint64_t crossings, StopReason reason) {
  if (stop_reason_ == StopReason::none) {
    install_handlers();
    nudges_ = 0;
    stopped_crossings_ = crossings;
    stop_reason_ = reason;
    protect(code_, PageAccess::read);
  } else if (stopped_crossings_ == crossings) {
    guard_chains[nudge_signal].install(nudge_signal, on_nudge, SA_ONSTACK);
    ++nudges_;
    tgkill(getpid(), thread_, nudge_signal);
  }
}

void GuardedCode::allow_execution() {
  protect(code_, PageAccess::read_and_execute);
  stop_reason_ = StopReason::none;
}

void GuardedCode::install_handlers() {
  static auto& mutex = *new std::mutex;
  const std::lock_guard lock(mutex);
  // Not blocked in the handler, so that a signal that is passed back arrives within it.
  for (const int signal : fault_signals) {
    guard_chains[signal].install(signal, on_fault, SA_ONSTACK | SA_NODEFER);
  }
}

void GuardedCode::on_fault(int signal, siginfo_t* info, void* context) {
  GuardedThread& thread = guarded_thread();
  const bool is_from_outside = info->si_code <= 0 && info->si_pid != getpid();
  if (thread.running != nullptr && !is_from_outside) {
    thread.running->catch_fault(signal, *info, context);
  } else if (thread.is_passing_on) {
    // The earlier handler had this one before it, and has passed the signal back.
    end_by_signal(signal);
  } else {
    thread.is_passing_on = true;
    guard_chains[signal].pass_on(signal, info, context);
    thread.is_passing_on = false;
  }
}

void GuardedCode::on_nudge(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_TKILL) return guard_chains[signal].pass_on(signal, info, context);
  GuardedCode* code = guarded_thread().running;
  if (code == nullptr || code->stop_reason_ == StopReason::none ||
      code->stopped_crossings_ != code->crossings()) {
    return;
  }
  if (!lies_in(instruction_in(context), code->code_.data(), code->code_.size())) {
    code->was_blocked_ = true;
  }
  if (code->nudges_ < most_nudges) return;
  code->fault_ = {.stop = code->stop_reason_};
  code->allow_execution();
  code->abandon_call(context);
}

Fault::Cause GuardedCode::cause_of(int signal, const void* context) const {
  if (signal == SIGFPE) return Fault::Cause::arithmetic;
  if (signal == SIGABRT) return Fault::Cause::abort;
  if (signal == SIGILL || signal == SIGTRAP) return Fault::Cause::trap;
  if (fault_.address == instruction_in(context)) return Fault::Cause::bad_call;
  if (lies_in(fault_.address, stack_.get() + guarded_stack_bytes, stack_guard_bytes)) {
    return Fault::Cause::stack_overrun;
  }
  constexpr std::uintptr_t near = 1 << 16;
  const bool is_at_stack_pointer =
      stack_pointer_in(context) - reinterpret_cast<std::uintptr_t>(fault_.address) + 4096 < near;
  return is_at_stack_pointer ? Fault::Cause::stack_overflow : Fault::Cause::bad_address;
}

void GuardedCode::catch_fault(int signal, const siginfo_t& info, void* context) {
  // A second fault is the unwinder's, on a damaged stack.
  if (frames_seen_ != 0) siglongjmp(recovery_, 1);
  fault_ = {.address = info.si_code > 0 ? info.si_addr : nullptr};
  if (const StopReason reason = stop_reason_; reason != StopReason::none && signal == SIGSEGV) {
    const bool is_late = stopped_crossings_ != crossings();
    allow_execution();
    if (is_late) return;
    fault_.stop = reason;
  }
  fault_.cause = cause_of(signal, context);
  if (fault_.cause == Fault::Cause::bad_call && fault_.stop == StopReason::none) {
    frames_seen_ = 1;  // The stack may be too damaged even for this.
    step_back_to_call(context);
  }
  abandon_call(context);
}

void GuardedCode::abandon_call(const void* context) {
  pthread_sigmask(SIG_SETMASK, &static_cast<const ucontext_t*>(context)->uc_sigmask, nullptr);
  const auto visit = [](_Unwind_Context* frame, void* self) {
    constexpr int deepest = 64;
    auto& guarded = *static_cast<GuardedCode*>(self);
    Fault& fault = guarded.fault_;
    int is_exact = 0;
    const std::uintptr_t next = _Unwind_GetIPInfo(frame, &is_exact);
    // A call that was blocked faults at the instruction that it returns to.
    const bool is_own_fault = is_exact != 0 && !guarded.was_blocked_;
    const auto* code = reinterpret_cast<const void*>(is_own_fault ? next : next - 1);
    if (lies_in(code, guarded.code_.data(), guarded.code_.size())) {
      fault.frames[fault.frame_count++] = code;
    }
    const bool is_done =
        fault.frame_count == fault.frames.size() || ++guarded.frames_seen_ == deepest;
    return is_done ? _URC_END_OF_STACK : _URC_NO_REASON;
  };
  frames_seen_ = 1;
  _Unwind_Backtrace(visit, this);
  siglongjmp(recovery_, 1);
}

}  // namespace ironsand::os
