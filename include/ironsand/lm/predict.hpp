#pragma once

/// @file
/// Predicts how fast a model would run on a real NPU, from its config alone.

#include <cstdint>
#include <vector>

#include "ironsand/device/options.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

/// The predicted speed of a model on one chip. It leaves out the host's own work between calls.
struct PredictedSpeed {
  /// The processor that these figures are for.
  Chip chip;
  /// The time to the first token, in seconds.
  double ttft;
  /// The mean rate of the tokens after the first.
  double tokens_per_s;
};

/// The lengths of the generation whose speed is predicted. Together they must fit the context.
struct Workload {
  /// How many tokens are given before generation starts, at least 1.
  std::int64_t prompt_tokens = 16;
  /// How many tokens are generated, at least 2.
  std::int64_t new_tokens = 40;
};

/// Returns a prediction for each of Phoenix, Hawk Point and Krackan. For each it runs the prompt
/// and one token on weights of zero, so it takes about as long as that does on this host.
std::vector<PredictedSpeed> predict_speed(const DecoderConfig& config,
                                          const Workload& workload = {}, Location where = {});

}  // namespace ironsand::lm
