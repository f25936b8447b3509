#include "os/fork.hpp"

#include <pthread.h>

#include <chrono>
#include <stdexcept>
#include <thread>

namespace ironsand::os {
namespace {

constexpr std::chrono::seconds longest_wait_of_fork{2};
constexpr std::chrono::microseconds fork_poll{100};

std::atomic<int> threads_with_mutexes = 0;
std::atomic<int> forks_under_way = 0;
std::atomic<std::uint32_t> forks_behind = 0;
thread_local int mutexes_of_thread = 0;

int own_share() { return mutexes_of_thread > 0 ? 1 : 0; }

void before_fork() {
  ++forks_under_way;
  // The wait has an end, because the holder may itself be waiting for the thread that forks.
  const auto deadline = std::chrono::steady_clock::now() + longest_wait_of_fork;
  while (threads_with_mutexes > own_share() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(fork_poll);
  }
}

void after_fork_in_child() {
  forks_under_way = 0;
  threads_with_mutexes = own_share();
  ++forks_behind;
}

[[maybe_unused]] const int fork_handlers =
    pthread_atfork(before_fork, [] { --forks_under_way; }, after_fork_in_child);

void count_mutex() {
  if (mutexes_of_thread++ > 0) return;
  for (++threads_with_mutexes; forks_under_way > 0; ++threads_with_mutexes) {
    --threads_with_mutexes;
    std::this_thread::sleep_for(fork_poll);
  }
}

void discount_mutex() {
  if (--mutexes_of_thread == 0) --threads_with_mutexes;
}

}  // namespace

void ForkSafeMutex::lock() {
  if (holder_.load(std::memory_order_relaxed) == &mutexes_of_thread && mutexes_of_thread > 0) {
    ++depth_;
    return;
  }
  count_mutex();
  while (!mutex_.try_lock()) {
    if (locked_in_ == forks_behind) {
      mutex_.lock();
      break;
    }
    // Its holder is either gone, or a thread of this process that has only just taken it.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    if (locked_in_ == forks_behind) continue;
    discount_mutex();
    throw std::runtime_error(
        "another thread was calling this when the process forked, so the child cannot use it; "
        "make it anew in the child, or fork between calls");
  }
  locked_in_.store(forks_behind, std::memory_order_relaxed);
  holder_.store(&mutexes_of_thread, std::memory_order_relaxed);
  depth_ = 1;
}

void ForkSafeMutex::unlock() {
  if (--depth_ > 0) return;
  holder_.store(nullptr, std::memory_order_relaxed);
  mutex_.unlock();
  discount_mutex();
}

}  // namespace ironsand::os
