#pragma once

// How fast a model is predicted to run on a device, from its shape alone.

#include <cstdint>
#include <vector>

#include "ironsand/device/options.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

/// The prediction for one chip. It leaves out the host's own work between calls.
struct PredictedSpeed {
  Chip chip;
  /// Seconds to the first token.
  double ttft;
  /// Of the tokens after the first.
  double tokens_per_s;
};

/// The generation to predict.
struct Workload {
  std::int64_t prompt_tokens = 16;
  /// At least 2.
  std::int64_t new_tokens = 40;
};

/// For Phoenix, Hawk Point and Krackan. It runs the prompt and one token on weights of zero, so it
/// takes about as long as that does on this host.
std::vector<PredictedSpeed> predict_speed(const DecoderConfig& config,
                                          const Workload& workload = {}, Location where = {});

}  // namespace ironsand::lm
