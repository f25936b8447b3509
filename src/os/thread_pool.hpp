#pragma once

// The threads that help a machine with one call.
// There is one pool for the process, and its threads spin briefly before they sleep.

#include <functional>

namespace ironsand::os {

/// Threads of the process-wide pool at work on one job. They are made when first needed, and there
/// are none if another machine is using the pool.
class Helpers {
 public:
  /// Up to `count` threads each call `job` once. It must not throw.
  Helpers(int count, const std::function<void()>& job);
  /// Waits for those that have started.
  ~Helpers();
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;

  /// Stops more from starting, and returns whether all have left.
  bool dismiss();

 private:
  class Pool;
  Pool* pool_ = nullptr;
};

}  // namespace ironsand::os
