// The kernels of a Softmax of float32. They do the arithmetic of their twins one lane at a time.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"

namespace ironsand::builtin {
namespace {

constexpr std::int64_t score_lanes = 16;

/// `exp(distance)`, for a distance that is not above zero, within 4e-6 of its size.
float decayed_score(float distance) {
  const float exponent = distance * std::numbers::log2e_v<float>;
  if (exponent < -125) return 0;
  // Adding 1.5 * 2^23 + 127 leaves the exponent field of the nearest power of two in the low bits.
  const float shifter = 12583039.0F, shifted = exponent + shifter;
  const float fraction = exponent - (shifted - shifter);
  float power = 9.6004643e-03F;
  for (const float term : {5.5917311e-02F, 2.4023719e-01F, 6.9312197e-01F, 1.0F}) {
    power = std::fma(power, fraction, term);
  }
  return power * std::bit_cast<float>(std::bit_cast<std::uint32_t>(shifted) << 23);
}

/// `cap * tanh(x / cap)`. A core's vectors cannot divide, so Newton's method finds a reciprocal.
float capped_score(float x, float cap) {
  const float small = decayed_score(-std::min(std::abs(x), 64 * cap) * (2 / cap)),
              divisor = small + 1;
  float inverse = 24.0F / 17 - divisor * (8.0F / 17);
  for (int step = 0; step < 3; ++step) inverse *= 2 - divisor * inverse;
  const float size = (1 - small) * inverse * cap;
  return x < 0 ? -size : size;
}

/// Of one row's columns from `low` up to `high`; the others are zero. `addend` may be empty, and a
/// `cap` of 0 is none.
Cycles softmax_sums(Read<float> x, Read<float> addend, Written<bf16> y, Written<float> scratch,
                    std::int64_t low, std::int64_t high, float cap) {
  if (x.size() % score_lanes != 0 || y.size() != x.size() || scratch.size() != x.size() ||
      (!addend.empty() && addend.size() != x.size()) || low < 0 || !all_hold(high, x)) {
    return {};
  }
  float greatest = -std::numeric_limits<float>::infinity();
  for (std::int64_t i = low; i < high; ++i) {
    const float score = addend.empty() ? x[i] : x[i] + addend[i];
    scratch[i] = cap > 0 ? capped_score(score, cap) : score;
    greatest = std::max(greatest, scratch[i]);
  }
  std::array<float, score_lanes> sums{};
  for (std::int64_t i = low; i < high; ++i) {
    sums[i % score_lanes] += scratch[i] = decayed_score(scratch[i] - greatest);
  }
  for (std::size_t half = score_lanes / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  std::ranges::fill(y, bf16{});
  for (std::int64_t i = low; i < high; ++i) {
    const float result = scratch[i] * (1 / sums[0]);
    y[i] = std::isnan(result) ? bf16::from_bits(0x7fc0) : bf16(result);
  }
  return (cap > 0 ? 12 : 5) * std::ssize(x) / elements_per_cycle;
}

Cycles softmax_floats(Read<float> x, Written<bf16> y, Written<float> scratch, std::int64_t low,
                      std::int64_t high, float cap) {
  return softmax_sums(x, {}, y, scratch, low, high, cap);
}

}  // namespace

void add_float_softmax_kernels(Registry& registry) {
  // A step is priced as in the Softmax of bfloat16.
  registry.add("op_softmax_floats", host_code(softmax_floats), counted_steps({10, 2.5}),
               Twin{"float_softmax", "softmax_floats"});
  registry.add("op_softmax_sums", host_code(softmax_sums), counted_steps({10, 2.5}),
               Twin{"float_softmax", "softmax_sums"});
}

}  // namespace ironsand::builtin
