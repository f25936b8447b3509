#include "ironsand/lm/rope.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.hpp"
#include "ironsand/graph/functional.hpp"

namespace ironsand::lm {
namespace {

template <class Float>
Tensor angles_as(std::int64_t positions, const std::vector<double>& rates, double amplitude) {
  Tensor angles = Tensor::zeros(array_of<Float>(positions, 2 * std::ssize(rates)));
  Float* next = angles.values<Float>().data();
  for (std::int64_t position = 0; position < positions; ++position) {
    for (const double rate : rates) {
      const double angle = rate * static_cast<double>(position);
      *next++ = Float(static_cast<float>(amplitude * std::cos(angle)));
      *next++ = Float(static_cast<float>(amplitude * std::sin(angle)));
    }
  }
  return angles;
}

}  // namespace

std::vector<double> rope_rates(std::int64_t columns, double base) {
  std::vector<double> rates;
  for (std::int64_t i = 0; i < columns; i += 2) {
    rates.push_back(std::pow(base, -static_cast<double>(i) / static_cast<double>(columns)));
  }
  return rates;
}

std::vector<double> rope_rates(const DecoderConfig& config) {
  std::vector<double> rates = rope_rates(config.rotary_size(), config.rope_theta);
  for (std::size_t i = 0; i < config.rope_factors.size(); ++i) rates[i] /= config.rope_factors[i];
  if (const auto& scaling = config.rope_scaling) {
    for (double& rate : rates) {
      const double turns = rate * static_cast<double>(scaling->original_max_position_embeddings) /
                           (2 * std::numbers::pi);
      const double kept = std::clamp((turns - scaling->low_freq_factor) /
                                         (scaling->high_freq_factor - scaling->low_freq_factor),
                                     0.0, 1.0);
      rate *= kept + (1 - kept) / scaling->factor;
    }
  }
  if (config.turning_pairs) std::fill(rates.begin() + *config.turning_pairs, rates.end(), 0);
  return rates;
}

Tensor rope_angles(std::int64_t positions, const std::vector<double>& rates, double amplitude,
                   DType dtype, Location where) {
  if (dtype == DType::f32) return angles_as<float>(positions, rates, amplitude);
  if (dtype != DType::bf16) reject(where, "angles are bfloat16 or float32, not {}", name_of(dtype));
  return angles_as<bf16>(positions, rates, amplitude);
}

Handle rotate(const Handle& heads, const Handle& angles, Location where) {
  const Shape shape = heads.shape(), table = angles.shape();
  if (shape.empty() || table.empty() || table.back() >= shape.back()) {
    return rope(heads, angles, where);
  }
  std::vector<Subscript> first_columns(shape.size() - 1, Slice{});
  first_columns.emplace_back(Slice{.stop = table.back()});
  const Handle part = heads.index(first_columns, where);
  copy(rope(copy(part, where), angles, where), part, where);
  return heads;
}

}  // namespace ironsand::lm
