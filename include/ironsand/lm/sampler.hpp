#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>

#include "ironsand/core/tensor.hpp"

namespace ironsand::lm {

/// Draws tokens from the `top_k` greatest logits. A seed gives the same draws on every machine.
class Sampler {
 public:
  static constexpr std::uint64_t default_seed = 1608560892;
  /// The most candidates that a model's `Sample` step keeps.
  static constexpr std::int64_t device_top_k = 64;

  /// Temperature 0 takes the first greatest logit. With no `top_k`, every token is a candidate.
  explicit Sampler(double temperature = 0.7, std::optional<std::int64_t> top_k = 50,
                   std::uint64_t seed = default_seed, Location where = {});
  static Sampler greedy() { return Sampler(0, 1); }

  double temperature() const { return temperature_; }
  std::optional<std::int64_t> top_k() const { return top_k_; }

  /// The next row of `draws` for the `Sample` operator.
  std::array<std::int32_t, 4> next_draw();
  /// On the host, the token that the operator would draw from `logits`, as bf16.
  std::int32_t operator()(const Tensor& logits, Location where = {});

 private:
  double temperature_;
  std::optional<std::int64_t> top_k_;
  std::mt19937_64 engine_;
};

}  // namespace ironsand::lm
