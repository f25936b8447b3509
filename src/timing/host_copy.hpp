#pragma once

// The host copies an operand when a design needs it padded, or apart from an output.
// Such a copy comes before or after the device's work, so its time adds to a prediction.

#include <cstdint>

namespace ironsand::timing {

/// An estimate for one core of a laptop's processor. No measurement was fitted.
constexpr double host_copy_bytes_per_nanosecond = 10;

inline double host_copy_nanoseconds(std::int64_t bytes) {
  return static_cast<double>(bytes) / host_copy_bytes_per_nanosecond;
}

}  // namespace ironsand::timing
