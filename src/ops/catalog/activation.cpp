// Activations. The device builds them from a tanh of 32 straight pieces, so their references are
// that model and not the true functions.

#include <algorithm>
#include <cmath>

#include "core/scalar.hpp"
#include "kernels/tanh_pieces.hpp"
#include "ops/builtin.hpp"

namespace ironsand {
namespace {

using builtin::gelu_cubic, builtin::gelu_linear;

/// The models from their definitions, in float64 and by symmetry, so that they share only the table
/// with the kernels.
namespace on_host_model {

double rounded(double value) { return round_to(DType::bf16, value); }

/// A boundary belongs to the piece on its right.
double pieces(double x) {
  if (std::isnan(x)) return x;
  if (std::abs(x) > 4) return std::copysign(1, x);
  const double quarters = x < 0 ? std::ceil(-4 * x) - 1 : std::min(std::trunc(4 * x), 15.0);
  const builtin::TanhPiece& piece = builtin::tanh_pieces[static_cast<std::size_t>(quarters)];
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
  Param<std::string> approximate{
      this,
      "approximate",
      "tanh",
      {.choices = {"tanh", "none"},
       .help = "'tanh' uses the device's table, and 'none' the error function."}};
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
  Param<double> offset{
      this, "offset", 0.0, {.help = "What is added to x before its logarithm is taken."}};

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
  add_operator<Silu>("SiLU", "x * sigmoid(x), with the device's piecewise sigmoid");
  add_operator<Sigmoid>("Sigmoid", "The device's piecewise sigmoid");
  add_operator<Tanh>("Tanh", "The device's piecewise tanh");
  add_operator<Gelu>("GELU", "x * Phi(x), or its tanh form with the device's piecewise tanh");
  add_operator<Log>("Log", "log(x + offset), from float32 to bfloat16");
});

}  // namespace
}  // namespace ironsand
