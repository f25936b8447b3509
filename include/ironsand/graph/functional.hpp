#pragma once

// The layers of a model, as steps, with PyTorch's names and conventions.

#include <optional>

#include "ironsand/graph/step.hpp"

namespace ironsand {

/// `x @ weight.T + bias`, with `weight` stored as (out, in). One row is a GEMV and several are a
/// GEMM; `keywords` go to that operator, except that a GEMV drops "precision".
Handle linear(const Handle& x, const Handle& weight, const Handle& bias = {},
              Keywords keywords = {}, Location where = {});

/// The same, for the `blocks` that `quantize_q4` made of a weight with `outputs` rows.
Handle linear_q4(const Handle& x, const Handle& blocks, std::int64_t outputs,
                 const Handle& bias = {}, Keywords keywords = {}, Location where = {});

/// NumPy's `left @ right`. Leading axes are batches, which broadcast; there may be 4096 of them.
Handle matmul(const Handle& left, const Handle& right, Location where = {});

/// Over the last axis. By default, `epsilon` is that of the dtype.
Handle rms_norm(const Handle& x, const Handle& weight = {}, std::optional<double> epsilon = {},
                Location where = {});
Handle layer_norm(const Handle& x, const Handle& weight = {}, const Handle& bias = {},
                  double epsilon = 1e-5, Location where = {});

/// `angles` holds a cosine and then a sine for each pair of columns.
inline Handle rope(const Handle& x, const Handle& angles, Location where = {}) {
  return step("RoPE", {x, angles}, {}, where);
}

/// The rows that a causal convolution of K taps carries from one call to the next. Each has K - 1
/// rows, and is usually a view of a state.
struct ConvState {
  /// The rows before the call's first.
  Handle read;
  /// Where the last rows go. It may be the same memory.
  Handle write;
};

/// `y[t] = sum of taps[j] * x[t - (K - 1) + j]` in each column, for `taps` of (K, columns). It is K
/// products and K - 1 sums, each rounded. The rows of `x` may be bounded.
Handle causal_conv1d(const Handle& x, const Handle& taps, const ConvState& carried,
                     Location where = {});

inline Handle relu(const Handle& x, Location where = {}) { return step("ReLU", {x}, {}, where); }
inline Handle silu(const Handle& x, Location where = {}) { return step("SiLU", {x}, {}, where); }
/// `approximate` is "none" or "tanh".
inline Handle gelu(const Handle& x, const std::string& approximate = "none", Location where = {}) {
  return step("GELU", {x}, {{"approximate", approximate}}, where);
}

}  // namespace ironsand
