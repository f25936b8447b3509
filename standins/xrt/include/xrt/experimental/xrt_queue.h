#pragma once

/// @file
/// A queue that runs the host's own functions in the background.

#include <functional>
#include <future>

#include "../detail/pimpl.h"

namespace xrt {

class queue_impl;

/// Calls functions one after another on a thread of its own. Destroying the last copy of the queue
/// waits for those that are left.
class queue : public detail::pimpl<queue_impl> {
 public:
  /// Stands for the end of a queued function, whatever type that returns.
  class event {
   public:
    /// Makes an empty event, which counts as having ended.
    event() = default;
    /// Converts the future that `enqueue` returned.
    template <class Result>
    event(std::shared_future<Result> result) : wait_([result] { result.wait(); }) {}

    /// Returns false for an empty event. It does not say whether the function has ended.
    operator bool() const { return wait_ != nullptr; }
    /// Blocks until the function has returned or thrown.
    void wait() const {
      if (wait_) wait_();
    }

   private:
    std::function<void()> wait_;
  };

  /// Starts the thread, with nothing for it to do yet.
  queue();

  /// Adds a function to the end of the queue, and returns a future of what it returns or throws.
  template <class Function, class Result = std::invoke_result_t<Function&>>
  std::shared_future<Result> enqueue(Function&& function) {
    auto task = std::make_shared<std::packaged_task<Result()>>(std::forward<Function>(function));
    std::shared_future<Result> result = task->get_future();
    add([task] { (*task)(); });
    return result;
  }
  /// Holds back the functions that are added later, until the event has ended.
  std::shared_future<void> enqueue(const event& earlier) {
    return enqueue([earlier] { earlier.wait(); });
  }

 private:
  void add(std::function<void()> task);
};

}  // namespace xrt
