#pragma once

// One thread looks at all watched code forty times a second, so the calls themselves pay nothing.
// It stops a call that has run past its patience, or that is running long when Ctrl-C comes.

#include <cstdint>

namespace ironsand::os {

enum class StopReason { none, impatience, interrupt };

/// What the watchdog needs of the code that it watches.
class Watched {
 public:
  /// 0 is no limit.
  virtual double patience_seconds() const = 0;
  /// Counts entries into the code and exits from it, so it is odd while the code runs.
  virtual std::uint64_t crossings() const = 0;
  /// Ends the call if `crossings` is still the count. It is called at each look until that works.
  virtual void stop(std::uint64_t crossings, StopReason reason) = 0;

 protected:
  ~Watched() = default;
};

void watch(Watched& code);
void unwatch(Watched& code);
/// Starts the watchdog's thread again if this process is a forked child, which has lost it.
void resume_watching();

}  // namespace ironsand::os
