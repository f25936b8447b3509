#pragma once

// The kernels that sample a token pass two small records through plain arrays. This header gives
// their layouts, which the designs that call those kernels must also know.

#include <cstdint>

namespace ironsand::builtin {

/// What decides one token. `low` and `high` are the words of a uniform number of 53 bits.
struct Draw {
  float temperature;
  std::int32_t top_k;
  std::uint32_t low, high;
};

/// How far the last core is through its two passes over the logits.
struct Pick {
  double total, running;
  std::int32_t token, is_final;
};

}  // namespace ironsand::builtin
