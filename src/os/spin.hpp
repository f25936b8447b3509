#pragma once

// How a thread waits for another when the wait is expected to be far shorter than a sleep.
// The thread pool and the scheduler both spin this way.

#include <thread>

namespace ironsand::os {

/// Waits a moment in a spin, and gives the processor up once the spin has grown long.
inline void back_off(int& spins) {
  if (++spins > 2000) return std::this_thread::yield();
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

}  // namespace ironsand::os
