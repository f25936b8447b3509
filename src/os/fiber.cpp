#include "os/fiber.hpp"

#include <utility>

#include "os/memory.hpp"

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#define IRONSAND_IF_ASAN(statement) statement
#else
#define IRONSAND_IF_ASAN(statement)
#endif
#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#define IRONSAND_IF_TSAN(statement) statement
#else
#define IRONSAND_IF_TSAN(statement)
#endif

namespace ironsand::os {
namespace {

constexpr std::size_t fiber_stack_bytes = 2 << 20;
constexpr std::size_t fiber_guard_bytes = 64 << 10;

thread_local Fiber* starting_fiber = nullptr;

}  // namespace

Fiber::Fiber() : stack_(map_guarded(fiber_stack_bytes, fiber_guard_bytes)) {
  getcontext(&inside_);
  inside_.uc_stack = {.ss_sp = stack_.get(), .ss_flags = 0, .ss_size = fiber_stack_bytes};
  makecontext(&inside_, enter, 0);
  IRONSAND_IF_TSAN(inside_handle_ = __tsan_create_fiber(0));
}

Fiber::~Fiber() {
  IRONSAND_IF_TSAN(__tsan_destroy_fiber(inside_handle_));
  IRONSAND_IF_ASAN(__asan_unpoison_memory_region(stack_.get(), fiber_stack_bytes));
}

void Fiber::enter() {
  Fiber& self = *starting_fiber;
  IRONSAND_IF_ASAN(
      __sanitizer_finish_switch_fiber(nullptr, &self.outside_stack_, &self.outside_size_));
  while (true) {
    try {
      self.action_();
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    self.leave();
  }
}

void Fiber::start(std::function<void()> action) {
  action_ = std::move(action);
  starting_fiber = this;
  resume();
}

void Fiber::resume() {
  is_suspended_ = false;
  [[maybe_unused]] void* saved = nullptr;
  IRONSAND_IF_TSAN(outside_handle_ = __tsan_get_current_fiber());
  IRONSAND_IF_TSAN(__tsan_switch_to_fiber(inside_handle_, 0));
  IRONSAND_IF_ASAN(__sanitizer_start_switch_fiber(&saved, stack_.get(), fiber_stack_bytes));
  swapcontext(&outside_, &inside_);
  IRONSAND_IF_ASAN(__sanitizer_finish_switch_fiber(saved, nullptr, nullptr));
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Fiber::suspend() {
  is_suspended_ = true;
  leave();
}

void Fiber::leave() {
  [[maybe_unused]] void* saved = nullptr;
  IRONSAND_IF_TSAN(__tsan_switch_to_fiber(outside_handle_, 0));
  IRONSAND_IF_ASAN(__sanitizer_start_switch_fiber(&saved, outside_stack_, outside_size_));
  swapcontext(&inside_, &outside_);
  IRONSAND_IF_ASAN(__sanitizer_finish_switch_fiber(saved, &outside_stack_, &outside_size_));
}

}  // namespace ironsand::os
