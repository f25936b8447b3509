#include "ironsand/lm/sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand::lm {

Sampler::Sampler(double temperature, std::optional<std::int64_t> top_k, std::uint64_t seed,
                 Location where)
    : temperature_(temperature), top_k_(top_k), engine_(seed) {
  if (std::isnan(temperature) || temperature < 0 ||
      temperature > std::numeric_limits<float>::max()) {
    reject(where, "the temperature must be finite and not negative, not {}", temperature);
  }
  if (top_k && *top_k < 1) reject(where, "top_k must be at least 1, not {}", *top_k);
}

std::array<std::int32_t, 4> Sampler::next_draw() {
  constexpr std::int64_t all = std::numeric_limits<std::int32_t>::max();
  const std::uint64_t uniform = engine_() >> 11;
  return {std::bit_cast<std::int32_t>(static_cast<float>(temperature_)),
          static_cast<std::int32_t>(std::min(top_k_.value_or(all), all)),
          static_cast<std::int32_t>(uniform), static_cast<std::int32_t>(uniform >> 32)};
}

std::int32_t Sampler::operator()(const Tensor& logits, Location where) {
  const std::int64_t vocab = logits.elements();
  const Operator sample("Sample", {{"vocab", vocab}, {"k_max", vocab}}, where);
  auto draw = next_draw();
  const std::vector<Tensor> inputs = {logits.cast(DType::bf16).reshape({vocab}),
                                      Tensor::wrap(draw.data(), array_of<std::int32_t>(1, 4)),
                                      Tensor::of({0})};
  return sample.reference(inputs, {}, where).back().values<std::int32_t>()[0];
}

}  // namespace ironsand::lm
