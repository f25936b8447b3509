#include "os/thread_pool.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

#include "os/spin.hpp"

namespace ironsand::os {

class Helpers::Pool {
 public:
  /// Never destroyed, as its threads never end. A forked child has none of them, and starts afresh.
  static Pool& instance() {
    static Pool* pool = new Pool;
    [[maybe_unused]] static const int registered =
        pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
    return *pool;
  }

  bool try_start(int count, const std::function<void()>& job) {
    if (in_use_.exchange(true, std::memory_order_acquire)) return false;
    try {
      for (; threads_ < count; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
      count = threads_;  // The caller does the work that a missing thread would have done.
    }
    job_ = &job;
    places_.store(count);
    if (sleepers_.load() > 0) {
      const std::lock_guard guard(mutex_);
      awake_.notify_all();
    }
    return true;
  }

  bool dismiss() {
    places_.store(0);
    return working_.load() == 0;
  }

  void give_back() { in_use_.store(false, std::memory_order_release); }

 private:
  /// The steps of a graph come microseconds apart, and waking a sleeper takes tens.
  static constexpr std::chrono::microseconds linger{300};

  void wait_for_places() {
    const auto deadline = std::chrono::steady_clock::now() + linger;
    for (int spins = 0; std::chrono::steady_clock::now() < deadline; back_off(spins)) {
      if (places_.load(std::memory_order_relaxed) > 0) return;
    }
    std::unique_lock guard(mutex_);
    ++sleepers_;
    awake_.wait(guard, [this] { return places_.load() > 0; });
    --sleepers_;
  }

  [[noreturn]] void serve() {
    while (true) {
      wait_for_places();
      ++working_;
      int open = places_.load();
      while (open > 0 && !places_.compare_exchange_weak(open, open - 1)) {
      }
      if (open > 0) (*job_)();
      --working_;
    }
  }

  std::atomic<bool> in_use_ = false;
  int threads_ = 0;
  const std::function<void()>* job_ = nullptr;
  std::atomic<int> places_ = 0, working_ = 0, sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable awake_;
};

Helpers::Helpers(int count, const std::function<void()>& job) {
  Pool& pool = Pool::instance();
  if (pool.try_start(count, job)) pool_ = &pool;
}

Helpers::~Helpers() {
  for (int spins = 0; !dismiss();) back_off(spins);
  if (pool_ != nullptr) pool_->give_back();
}

bool Helpers::dismiss() { return pool_ == nullptr || pool_->dismiss(); }

}  // namespace ironsand::os
