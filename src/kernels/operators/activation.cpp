// The kernels of the activations and of the other functions of single elements. The activations
// compute in float32, from the piece of tanh that an integer index picks, as a core does.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <vector>

#include "core/prefetch.hpp"
#include "core/scalar.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/operators/projection.hpp"
#include "kernels/operators/twins/precise.h"
#include "kernels/tanh_pieces.hpp"

namespace ironsand::builtin {
namespace {
namespace on_core {

/// Rounds to bf16 as a store does, and makes a denormal or either zero +0.
float stored(float value) {
  const float rounded = bf16(value);
  return std::abs(rounded) < std::numeric_limits<float>::min() ? 0.0F : rounded;
}

TanhPiece piece_at(float quarters) {
  return tanh_piece_from(static_cast<int>(std::floor(std::clamp(quarters, -16.0F, 15.0F))));
}

float tanh(float x) {
  const TanhPiece piece = piece_at(4 * x);
  return stored(piece.slope * std::clamp(x, -4.0F, 4.0F) + piece.offset);
}

float sigmoid(float x) {
  x = std::clamp(x, -8.0F, 8 - 1.0F / 32);
  const TanhPiece piece = piece_at(2 * x);
  return stored(piece.slope / 4 * x + (0.5F + 0.5F * piece.offset));
}

float silu(float x) { return stored(std::max(x, -8.0F) * sigmoid(x)); }

float gelu_tanh(float x) {
  const float inner = stored(x * gelu_linear + stored(x * gelu_cubic) * stored(x * x));
  const float half = std::max(x, -8.0F) / 2;
  return stored(half + tanh(inner) * half);
}

float gelu_exact(float x) {
  const double limited = std::max(x, -20.0F);
  const double result = limited / 2 * std::erfc(-limited / std::numbers::sqrt2);
  return stored(static_cast<float>(round_to(DType::bf16, result)));
}

/// A bf16 has so few values that looking each result up beats computing it in vectors.
template <float (*function)(float)>
Cycles look_up(Read<bf16> x, Written<bf16> y, std::int64_t count) {
  if (!all_hold(count, x, y)) return {};
  static const std::vector<bf16> results = [] {
    std::vector<bf16> table(1 << 16);
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
      const float value = bf16::from_bits(static_cast<std::uint16_t>(bits));
      const float result = std::isnan(value) ? value : function(value);
      table[bits] = std::isnan(result) ? bf16::from_bits(0x7fc0) : bf16(result);
    }
    return table;
  }();
  const bf16* table = results.data();
  constexpr std::int64_t line = cache_line_bytes / sizeof(bf16);
  std::int64_t i = 0;
  for (; i + line <= count; i += line) {
    prefetch_ahead(&x[i]);
    // Four at a time, since loads and stores are what limits it.
    _Pragma("GCC unroll 8") for (std::int64_t at = i; at < i + line; at += 4) {
      std::uint64_t in = 0, out = 0;
      std::memcpy(&in, &x[at], sizeof(in));
      _Pragma("GCC unroll 4") for (int shift = 0; shift < 64; shift += 16) {
        out |= std::uint64_t{table[in >> shift & 0xffff].bits} << shift;
      }
      std::memcpy(&y[at].bits, &out, sizeof(out));
    }
  }
  for (; i < count; ++i) y[i] = table[x[i].bits];
  return count / elements_per_cycle;
}

Cycles log_line(Read<float> x, Written<bf16> y, std::int64_t count, float offset) {
  if (!all_hold(count, x, y)) return {};
  for (std::int64_t i = 0; i < count; ++i) y[i] = bf16(std::log(x[i] + offset));
  return count / elements_per_cycle;
}

template <float (*function)(float, float)>
Cycles of_each_pair(Read<bf16> a, Read<bf16> b, Written<bf16> y, std::int64_t count) {
  if (!all_hold(count, a, b, y)) return {};
  for (std::int64_t i = 0; i < count; ++i) {
    const float result = function(a[i], b[i]);
    y[i] = std::isnan(result) ? bf16::from_bits(0x7fc0) : bf16(result);
  }
  return count / elements_per_cycle;
}

}  // namespace on_core
}  // namespace

float table_sigmoid(float x) { return on_core::sigmoid(x); }

void add_table_activation_kernels(Registry& registry) {
  using on_core::look_up;
  registry.add("op_silu_bf16", host_code(look_up<on_core::silu>), counted_steps({50, 17}),
               Twin{"activation", "activate<twin::silu_of>"});
  registry.add("op_sigmoid_bf16", host_code(look_up<on_core::sigmoid>), counted_steps({47, 14}),
               Twin{"activation", "activate<twin::sigmoid_of>"});
  registry.add("op_tanh_bf16", host_code(look_up<on_core::tanh>), counted_steps({35, 4}),
               Twin{"activation", "activate<twin::tanh_of>"});
  registry.add("op_gelu_tanh_bf16", host_code(look_up<on_core::gelu_tanh>), counted_steps({65, 32}),
               Twin{"activation", "activate<twin::gelu_of>"});
  registry.add("op_gelu_exact_bf16", host_code(look_up<on_core::gelu_exact>),
               counted_steps({65, 32}), Twin{"activation", "gelu_exact"});
  registry.add("op_log_f32", host_code(on_core::log_line), counted_steps({150, 150}),
               Twin{"activation", "logarithm"});

  // No measurement of these is public. Each is priced like the nearest of the kernels above.
  using on_core::of_each_pair;
  namespace precise = twin::precise;
  registry.add("op_exp_bf16", host_code(look_up<precise::exponential>), counted_steps({47, 14}),
               Twin{"maths", "of_each<twin::precise::exponential>"});
  registry.add("op_sqrt_bf16", host_code(look_up<precise::sqrt>), counted_steps({47, 14}),
               Twin{"maths", "of_each<twin::precise::sqrt>"});
  registry.add("op_divide_bf16", host_code(of_each_pair<precise::quotient>),
               counted_steps({50, 17}), Twin{"maths", "of_each_pair<twin::precise::quotient>"});
  registry.add("op_power_bf16", host_code(of_each_pair<precise::power>), counted_steps({200, 170}),
               Twin{"maths", "of_each_pair<twin::precise::power>"});
}

}  // namespace ironsand::builtin
