#pragma once

#include <cstdint>

namespace ironsand::user_kernels {

/// What the watchdog needs of the code that runs a user's kernel.
class Watched {
 public:
  enum class Reason { none, impatience, interrupt };

  virtual double patience_seconds() const = 0;
  virtual std::uint64_t crossings() const = 0;
  virtual void stop(std::uint64_t crossings, Reason reason) = 0;

 protected:
  ~Watched() = default;
};

/// One thread looks at every watched guard a few times a second, and stops a call that has run
/// past its patience, or that is running long when Ctrl-C comes. The calls themselves pay nothing.
void watch(Watched& guard);
void unwatch(Watched& guard);

}  // namespace ironsand::user_kernels
