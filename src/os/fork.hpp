#pragma once

// A forked child has only the thread that forked, so what another thread had locked stays locked
// and half changed. The mutex here makes a fork wait until no other thread holds one.

#include <atomic>
#include <cstdint>
#include <mutex>

namespace ironsand::os {

/// A recursive mutex for state that a whole call works on. A fork waits up to two seconds for other
/// threads to release theirs. If one is held even then, locking it in the child throws
/// `std::runtime_error` in place of waiting for ever.
class ForkSafeMutex {
 public:
  void lock();
  void unlock();

 private:
  // A `std::recursive_mutex` knows its holder by an id that a fork changes.
  std::mutex mutex_;
  std::atomic<const void*> holder_ = nullptr;
  int depth_ = 0;
  /// How many forks lay behind the process in which it was last locked.
  std::atomic<std::uint32_t> locked_in_ = 0;
};

}  // namespace ironsand::os
