#include "os/read_trap.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <array>
#include <mutex>
#include <thread>

#include "os/signals.hpp"

namespace ironsand::os {
namespace {

SignalChain trap_chain;
std::array<std::atomic<ReadTrap*>, 256> set_traps;
/// A trap outlives the handlers that may have found it.
std::atomic<int> trap_handlers_at_work = 0;

#if defined(__x86_64__)
constexpr bool tells_reads_from_writes = true;
bool was_a_read(const void* context) {
  constexpr int write_bit = 2;
  return (static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & write_bit) == 0;
}
#else
constexpr bool tells_reads_from_writes = false;
bool was_a_read(const void* /*context*/) { return false; }
#endif

}  // namespace

ReadTrap::ReadTrap(std::span<std::byte> pages, std::function<void(const std::byte*)> on_read)
    : pages_(pages), on_read_(std::move(on_read)) {
  if (!tells_reads_from_writes || pages.empty()) return;
  static std::once_flag once;
  std::call_once(once, [] { trap_chain.install(SIGSEGV, on_fault, SA_ONSTACK | SA_NODEFER); });
  for (std::atomic<ReadTrap*>& slot : set_traps) {
    ReadTrap* none = nullptr;
    if (!slot.compare_exchange_strong(none, this)) continue;
    is_set_ = true;
    mprotect(pages_.data(), pages_.size(), PROT_NONE);
    return;
  }
}

ReadTrap::~ReadTrap() {
  open();
  for (std::atomic<ReadTrap*>& slot : set_traps) {
    if (slot == this) slot = nullptr;
  }
  while (trap_handlers_at_work > 0) std::this_thread::yield();
}

bool ReadTrap::open() {
  if (!is_set_.exchange(false)) return false;
  mprotect(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE);
  return true;
}

void ReadTrap::on_fault(int signal, siginfo_t* info, void* context) {
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  bool is_ours = false;
  ++trap_handlers_at_work;
  for (ReadTrap* trap : set_traps) {
    if (trap == nullptr || address < trap->pages_.data() ||
        address >= trap->pages_.data() + trap->pages_.size()) {
      continue;
    }
    is_ours = true;
    // The fault comes from the program's own load, so the handler may do what a call there could.
    if (trap->open() && was_a_read(context)) trap->on_read_(address);
  }
  --trap_handlers_at_work;
  if (!is_ours) trap_chain.pass_on(signal, info, context);
}

}  // namespace ironsand::os
