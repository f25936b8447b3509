#pragma once

/// @file
/// The layers of a model as steps of a graph, with PyTorch's names and conventions. Call them in a
/// graph's body.

#include <optional>

#include "ironsand/graph/step.hpp"

namespace ironsand {

/// Records `x @ weight.T + bias`, where `weight` has the shape `(out, in)`. A single row becomes a
/// GEMV step, and several become a GEMM. `keywords` go to that operator, except that a GEMV drops
/// "precision".
Handle linear(const Handle& x, const Handle& weight, const Handle& bias = {},
              Keywords keywords = {}, Location where = {});

/// Does what `linear` does with 4-bit weights. `blocks` is what `quantize_q4` made of a weight with
/// `outputs` rows.
Handle linear_q4(const Handle& x, const Handle& blocks, std::int64_t outputs,
                 const Handle& bias = {}, Keywords keywords = {}, Location where = {});

/// Records a matrix product, as NumPy's `left @ right`. Leading axes are batches, which broadcast.
/// There may be at most 4096 batches, since each is a step.
Handle matmul(const Handle& left, const Handle& right, Location where = {});

/// Records `x / sqrt(mean(x^2) + epsilon)` over the last axis, times `weight` if there is one. By
/// default `epsilon` is 2^-7, the precision of bfloat16.
Handle rms_norm(const Handle& x, const Handle& weight = {}, std::optional<double> epsilon = {},
                Location where = {});
/// Records `(x - mean) / sqrt(variance + epsilon)` over the last axis, times `weight` and plus
/// `bias` if they are given.
Handle layer_norm(const Handle& x, const Handle& weight = {}, const Handle& bias = {},
                  double epsilon = 1e-5, Location where = {});

/// Records a rotary position embedding, which turns each pair of columns of `x`. `angles` holds a
/// cosine and then a sine for each pair.
inline Handle rope(const Handle& x, const Handle& angles, Location where = {}) {
  return step("RoPE", {x, angles}, {}, where);
}

/// The rows that a causal convolution of K taps carries from one call to the next. Each has K - 1
/// rows, and is usually a view of a state.
struct ConvState {
  /// The rows that came before the call's first one.
  Handle read;
  /// Where the call leaves its last rows for the next. It may be the same memory as `read`.
  Handle write;
};

/// Records a convolution down each column of `x`, in which `y[t]` is the sum over `j` of
/// `taps[j] * x[t - (K - 1) + j]`. `taps` has the shape `(K, columns)`. The result takes K products
/// and K - 1 sums, each of which is rounded. The rows of `x` may be bounded.
Handle causal_conv1d(const Handle& x, const Handle& taps, const ConvState& carried,
                     Location where = {});

/// Records `max(x, 0)` for each element.
inline Handle relu(const Handle& x, Location where = {}) { return step("ReLU", {x}, {}, where); }
/// Records `x * sigmoid(x)` for each element.
inline Handle silu(const Handle& x, Location where = {}) { return step("SiLU", {x}, {}, where); }
/// Records the Gaussian error linear unit of each element. `approximate` is "none" for the exact
/// form, or "tanh" for the usual approximation.
inline Handle gelu(const Handle& x, const std::string& approximate = "none", Location where = {}) {
  return step("GELU", {x}, {{"approximate", approximate}}, where);
}

}  // namespace ironsand
