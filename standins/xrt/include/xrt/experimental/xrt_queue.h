#pragma once

#include <functional>
#include <future>

#include "../detail/pimpl.h"

namespace xrt {

class queue_impl;

/// Calls functions one after another on a thread of its own. Destroying the last copy waits for
/// those that are left.
class queue : public detail::pimpl<queue_impl> {
 public:
  /// The end of a function in some queue, whatever it returns. An empty event has ended.
  class event {
   public:
    event() = default;
    template <class Result>
    event(std::shared_future<Result> result) : wait_([result] { result.wait(); }) {}

    operator bool() const { return wait_ != nullptr; }
    void wait() const {
      if (wait_) wait_();
    }

   private:
    std::function<void()> wait_;
  };

  queue();

  /// Returns a `std::shared_future` of what the function returns or throws.
  template <class Function, class Result = std::invoke_result_t<Function&>>
  std::shared_future<Result> enqueue(Function&& function) {
    auto task = std::make_shared<std::packaged_task<Result()>>(std::forward<Function>(function));
    std::shared_future<Result> result = task->get_future();
    add([task] { (*task)(); });
    return result;
  }
  /// Holds the later functions back until the event has ended.
  std::shared_future<void> enqueue(const event& earlier) {
    return enqueue([earlier] { earlier.wait(); });
  }

 private:
  void add(std::function<void()> task);
};

}  // namespace xrt
