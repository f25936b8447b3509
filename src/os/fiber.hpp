#pragma once

// A kernel that waits for a stream, a cascade or a lock must stop in the middle of its own code.
// It runs on a fiber, which the core suspends and resumes.

#include <ucontext.h>

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

namespace ironsand::os {

/// A stack on which a kernel can stop in the middle. Destroying it abandons what is on it.
class Fiber {
 public:
  /// Throws `std::system_error` if there is no memory for the stack.
  Fiber();
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  bool is_suspended() const { return is_suspended_; }
  // Each returns when the action has ended or suspended, and passes on what it throws.
  void start(std::function<void()> action);
  void resume();
  /// Called by the action.
  void suspend();

 private:
  static void enter();
  void leave();

  std::shared_ptr<std::byte> stack_;
  ucontext_t inside_, outside_;
  std::function<void()> action_;
  std::exception_ptr failure_;
  bool is_suspended_ = false;
  // The sanitizers must be told of each change of stack.
  [[maybe_unused]] const void* outside_stack_ = nullptr;
  [[maybe_unused]] std::size_t outside_size_ = 0;
  [[maybe_unused]] void* inside_handle_ = nullptr;
  [[maybe_unused]] void* outside_handle_ = nullptr;
};

}  // namespace ironsand::os
