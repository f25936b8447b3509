// Activations. The device builds them from a tanh of 32 straight pieces, so their references are
// that model and not the true functions.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

#include "core/scalar.hpp"
#include "ops/builtin.hpp"

namespace ironsand {
namespace {

/// tanh on the quarter-wide pieces from 0 to 4.
struct TanhPiece {
  float slope, offset;
};
constexpr std::array<TanhPiece, 16> tanh_pieces = {{
    {1, 0},
    {0.8671875F, 0.03076171875F},
    {0.69140625F, 0.11962890625F},
    {0.50390625F, 0.259765625F},
    {0.34765625F, 0.416015625F},
    {0.2294921875F, 0.5625F},
    {0.1455078125F, 0.6875F},
    {0.091796875F, 0.78125F},
    {0.056396484375F, 0.8515625F},
    {0.035400390625F, 0.8984375F},
    {0.021240234375F, 0.93359375F},
    {0.0126953125F, 0.95703125F},
    {0.00750732421875F, 0.97265625F},
    {0.005096435546875F, 0.98046875F},
    {0.002838134765625F, 0.98828125F},
    {0, 1},
}};

// sqrt(2 / pi), and that times 0.044715, as bf16 holds them.
constexpr float gelu_linear = 0.796875F;
constexpr float gelu_cubic = 0.03564453125F;

/// As a core computes them: in float32, by the piece that an integer index picks.
namespace on_core {

float stored(float value) {
  const float rounded = bf16(value);
  return std::abs(rounded) < std::numeric_limits<float>::min() ? 0.0F : rounded;
}

TanhPiece piece_at(float scaled) {
  const int index = static_cast<int>(std::floor(std::clamp(scaled, -16.0F, 15.0F)));
  const TanhPiece piece = tanh_pieces[index < 0 ? ~index : index];
  return {piece.slope, index < 0 ? -piece.offset : piece.offset};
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
void look_up(const bf16* x, bf16* y, std::int64_t count) {
  static const std::vector<bf16> results = [] {
    std::vector<bf16> table(1 << 16);
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
      const float value = bf16::from_bits(static_cast<std::uint16_t>(bits));
      table[bits] = std::isnan(value) ? bf16::from_bits(0x7fc0) : bf16(function(value));
    }
    return table;
  }();
  const bf16* table = results.data();
  // Four at a time, since loads and stores are what limits it.
  std::int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    std::uint64_t in = 0, out = 0;
    std::memcpy(&in, x + i, sizeof(in));
#pragma GCC unroll 4
    for (int shift = 0; shift < 64; shift += 16) {
      out |= std::uint64_t{table[in >> shift & 0xffff].bits} << shift;
    }
    std::memcpy(&y[i].bits, &out, sizeof(out));
  }
  for (; i < count; ++i) y[i] = table[x[i].bits];
}

void log_line(const float* x, bf16* y, std::int64_t count, float offset) {
  for (std::int64_t i = 0; i < count; ++i) y[i] = bf16(std::log(x[i] + offset));
}

}  // namespace on_core

/// The same models from their definitions: in float64, and by symmetry.
namespace on_host_model {

double rounded(double value) { return round_to(DType::bf16, value); }

/// A boundary belongs to the piece on its right.
double pieces(double x) {
  if (std::isnan(x)) return x;
  if (std::abs(x) > 4) return std::copysign(1, x);
  const double quarters = x < 0 ? std::ceil(-4 * x) - 1 : std::min(std::trunc(4 * x), 15.0);
  const TanhPiece& piece = tanh_pieces[static_cast<std::size_t>(quarters)];
  return std::copysign(piece.slope * std::abs(x) + piece.offset, x);
}

double sigmoid(double x) { return (1 + pieces(x / 2)) / 2; }
double silu(double x) { return std::max(x, -8.0) * rounded(sigmoid(x)); }

double gelu_tanh(double x) {
  const double inner = rounded(gelu_linear * x + rounded(gelu_cubic * x) * rounded(x * x));
  return std::max(x, -8.0) * (1 + rounded(pieces(inner))) / 2;
}

double gelu_exact(double x) {
  const long double tail = std::erfc(std::abs(x) * std::sqrt(0.5L)) / 2;
  return tail == 0 ? std::max(x, 0.0) : static_cast<double>(x * (x < 0 ? tail : 1 - tail));
}

}  // namespace on_host_model

class TableActivation : public UnaryElementwise {
 public:
  TableActivation(const char* kernel, double (*model)(double))
      : UnaryElementwise({.multiple = 32}), kernel_(kernel), model_(model) {}

  void compute(const std::vector<Array>& lines) const override { call_builtin(kernel_, lines); }
  void reference(const HostCall& call) const override { map_on_host(call[y], call[x], model_); }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }

 private:
  const char* kernel_;
  double (*model_)(double);
};

struct Silu : TableActivation {
  Silu() : TableActivation("op_silu_bf16", on_host_model::silu) { num_channels.fix(1); }
};

struct Sigmoid : TableActivation {
  Sigmoid() : TableActivation("op_sigmoid_bf16", on_host_model::sigmoid) {}
};

struct Tanh : TableActivation {
  Tanh() : TableActivation("op_tanh_bf16", on_host_model::pieces) {}
};

struct Gelu : UnaryElementwise {
  Gelu() : UnaryElementwise({.multiple = 32, .longest = 8192}) {}
  Param<std::string> approximate{this, "approximate", "tanh", {.choices = {"tanh", "none"}}};
  bool is_exact() const { return *approximate == "none"; }

  void compute(const std::vector<Array>& lines) const override {
    call_builtin(is_exact() ? "op_gelu_exact_bf16" : "op_gelu_tanh_bf16", lines);
  }
  void reference(const HostCall& call) const override {
    map_on_host(call[y], call[x],
                is_exact() ? on_host_model::gelu_exact : on_host_model::gelu_tanh);
  }
  std::optional<Tolerance> tolerance() const override {
    Tolerance tolerance = one_rounding();
    if (is_exact() && device().architecture() == Architecture::aie2p) tolerance.ulps = 0;
    return tolerance;
  }
};

struct Log : UnaryElementwise {
  Log() : UnaryElementwise({.multiple = 32}, DType::f32) {}
  Param<double> offset{this, "offset", 0.0};

  void compute(const std::vector<Array>& lines) const override {
    call_builtin("op_log_f32", lines, {offset});
  }
  void reference(const HostCall& call) const override {
    const double shift = round_to(DType::f32, offset);
    map_on_host(call[y], call[x],
                [&](double value) { return std::log(round_to(DType::f32, value + shift)); });
  }
  std::optional<Tolerance> tolerance() const override { return one_rounding(); }
};

const AtLoad activations([] {
  add_line_kernel("op_silu_bf16", on_core::look_up<on_core::silu>);
  add_line_kernel("op_sigmoid_bf16", on_core::look_up<on_core::sigmoid>);
  add_line_kernel("op_tanh_bf16", on_core::look_up<on_core::tanh>);
  add_line_kernel("op_gelu_tanh_bf16", on_core::look_up<on_core::gelu_tanh>);
  add_line_kernel("op_gelu_exact_bf16", on_core::look_up<on_core::gelu_exact>);
  add_line_kernel("op_log_f32", on_core::log_line);

  add_operator<Silu>("SiLU", "x * sigmoid(x), with the device's piecewise sigmoid");
  add_operator<Sigmoid>("Sigmoid", "The device's piecewise sigmoid");
  add_operator<Tanh>("Tanh", "The device's piecewise tanh");
  add_operator<Gelu>("GELU", "x * Phi(x), or its tanh form with the device's piecewise tanh");
  add_operator<Log>("Log", "log(x + offset), from float32 to bfloat16");
});

}  // namespace
}  // namespace ironsand
