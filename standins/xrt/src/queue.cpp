// A queue of the host's own functions, with the thread that calls them.

#include <condition_variable>
#include <deque>
#include <thread>

#include "findings.hpp"
#include "xrt/experimental/xrt_queue.h"

namespace xrt {

class queue_impl {
 public:
  ~queue_impl() {
    add(nullptr);
    worker_.join();
  }

  /// An empty task ends the thread.
  void add(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
  }

 private:
  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    has_task_.wait(lock, [this] { return !tasks_.empty(); });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }

  std::mutex mutex_;
  std::condition_variable has_task_;
  std::deque<std::function<void()>> tasks_;
  std::thread worker_{[this] {
    while (const auto task = take()) task();
  }};
};

queue::queue() : pimpl(std::make_shared<queue_impl>()) {}

void queue::add(std::function<void()> task) {
  ironsand::host::state_of(*this, "queue").add(std::move(task));
}

}  // namespace xrt
