#pragma once

/// @file
/// Chooses the next token from a model's logits.

#include <array>
#include <cstdint>
#include <optional>
#include <random>

#include "ironsand/core/tensor.hpp"

namespace ironsand::lm {

/// Draws tokens from the `top_k` greatest logits. A seed gives the same draws on every machine.
class Sampler {
 public:
  /// The seed that is used when none is given, so that runs repeat by default.
  static constexpr std::uint64_t default_seed = 1608560892;
  /// The largest `top_k` that a `Session` accepts, since a model's `Sample` step keeps only this
  /// many candidates.
  static constexpr std::int64_t device_top_k = 64;

  /// A temperature of 0 always takes the first greatest logit. With no `top_k`, every token is a
  /// candidate. Throws if the temperature is negative or not finite, or if `top_k` is below 1.
  explicit Sampler(double temperature = 0.7, std::optional<std::int64_t> top_k = 50,
                   std::uint64_t seed = default_seed, Location where = {});
  /// Returns a sampler that always takes the most likely token.
  static Sampler greedy() { return Sampler(0, 1); }

  /// Returns what the logits are divided by before they become probabilities.
  double temperature() const { return temperature_; }
  /// Returns how many of the greatest logits are candidates, or nothing if all are.
  std::optional<std::int64_t> top_k() const { return top_k_; }

  /// Takes the next random number, and returns a row of `draws` for the `Sample` operator. The row
  /// holds the temperature's bits, `top_k`, and the low and high words of that number.
  std::array<std::int32_t, 4> next_draw();
  /// Draws on the host the token that the `Sample` operator would draw from `logits`, which are
  /// first rounded to bf16.
  std::int32_t operator()(const Tensor& logits, Location where = {});

 private:
  double temperature_;
  std::optional<std::int64_t> top_k_;
  std::mt19937_64 engine_;
};

}  // namespace ironsand::lm
