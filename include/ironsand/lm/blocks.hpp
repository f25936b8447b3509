#pragma once

/// @file
/// The parts that decoder models are made of, under PyTorch's names. A block takes its weights when
/// it is constructed. Calling it in a graph's body records its steps.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/graph/functional.hpp"
#include "ironsand/lm/call.hpp"
#include "ironsand/lm/config.hpp"
#include "ironsand/lm/weights.hpp"

namespace ironsand::lm {

/// Throws `[unsupported]` unless `name` is a `hidden_act` that `activate` knows: "silu", "swish",
/// "gelu", "gelu_pytorch_tanh" or "gelu_new".
void require_activation(std::string_view name, Location where = {});
/// Records the activation that a config calls `name` on each element of `x`.
Handle activate(std::string_view name, const Handle& x, Location where = {});

/// Records `x + multiplier * output` as one step. `output` is reshaped to the shape of `x`.
Handle residual_add(const Handle& x, const Handle& output, double multiplier, Location where = {});

/// A projection, which computes `x @ weight.T + bias`.
struct Linear {
  /// Makes a placeholder with no weights, to be assigned later.
  Linear() = default;
  /// Takes "weight", of shape `(out, in)`, and "bias" if `has_bias` is set.
  Linear(const Weights& weights, std::int64_t in, std::int64_t out, bool has_bias = false);

  /// Cuts the projection into several, each through the next `rows[i]` rows of the weight. They
  /// share its memory. With 4-bit weights, every cut must fall between two blocks.
  std::vector<Linear> split(const std::vector<std::int64_t>& rows) const;
  /// Records the projection of the last axis of `x`.
  Handle operator()(const Handle& x) const;

  /// The matrix, as bf16 with a row for each output, or else as 4-bit blocks.
  Handle weight;
  /// What is added to each output. It is empty if there is no bias.
  Handle bias;
  /// The length of the result's last axis.
  std::int64_t outputs = 0;
};

/// Divides each row by the root of its mean square, and multiplies it by a weight.
struct RMSNorm {
  /// Makes a norm with no weight and an `eps` of 0.
  RMSNorm() = default;
  /// Takes "weight", of `width` elements, and adds the family's `norm_offset` to it. The epsilon is
  /// the config's.
  RMSNorm(const DecoderConfig& config, const Weights& weights, std::int64_t width);

  /// Records the norm over the last axis of `x`.
  Handle operator()(const Handle& x) const { return rms_norm(x, weight, eps); }

  /// The factor for each column. If it is empty, nothing is multiplied.
  Handle weight;
  /// What is added to the mean square, so that a row of zeros is not divided by zero.
  double eps = 0;
};

/// Which keys a query sees, and how it weighs them.
struct AttentionMask {
  /// Hides from each query the keys that come after it.
  bool causal = true;
  /// How many positions a query sees to either side, besides its own. By default it sees all.
  std::optional<std::int64_t> window = {};
  /// What the scores are multiplied by. By default it is one over the square root of the head size.
  std::optional<double> scale = {};
};

/// Records attention on operands of shape `(rows, heads, head size)`. The queries stand for the
/// last positions of the keys. The result has the shape `(rows, heads * head size)`.
Handle attend(const Handle& queries, const Handle& keys, const Handle& values,
              const AttentionMask& mask, Location where = {});

/// The keys and values of every position so far. They are two states of the graph, so they last
/// from call to call.
struct KVCache {
  /// Returns the type that each of the two states needs, for the config's context and heads of this
  /// size.
  static Type type_of(const DecoderConfig& config, std::int64_t head_size);

  /// Stores the call's new keys and values, unless those handles are empty. It then records
  /// attention over every position up to the call's last.
  Handle attend(const Call& call, const Handle& queries, const Handle& new_keys,
                const Handle& new_values, const AttentionMask& mask, Location where = {}) const;

  /// The state that holds the keys, with a row for each position.
  Handle keys;
  /// The state that holds the values, with a row for each position.
  Handle values;
};

/// The ways in which a family's attention differs from Llama's.
struct AttentionOptions {
  /// Passes each head's queries and keys through the norms `q_norm` and `k_norm` before RoPE.
  bool qk_norm = false;
  /// Takes the three projections from the rows of one weight, `qkv_proj`.
  bool joined = false;
  /// Whether the config's `attention_bias` gives `o_proj` a bias too.
  bool o_bias = true;
  /// Passes each head's values through a norm that has no weight.
  bool v_norm = false;
};

/// Causal self-attention with a cache. The config says whether a layer has a sliding window,
/// whether it has RoPE, and whether it reads another layer's cache.
class Attention {
 public:
  /// Takes `q_proj`, `k_proj`, `v_proj` and `o_proj` from `weights`, and makes the cache of the
  /// layer with this number.
  Attention(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
            const AttentionOptions& options = {});

  /// Records the projections of `x`, the update of the cache, attention and the output projection.
  Handle operator()(const Call& call, const Handle& x) const;

 private:
  std::int64_t head_size_;
  bool slides_, has_rope_, owns_cache_;
  AttentionMask mask_;
  KVCache cache_;
  Linear q_proj_, k_proj_, v_proj_, o_proj_;
  std::optional<RMSNorm> q_norm_, k_norm_, v_norm_;
};

/// What a family's checkpoints call the MLP and its weights.
struct MlpOptions {
  /// The name under which a `DecoderLayer` finds the MLP's weights.
  std::string name = "mlp";
  /// If it is not empty, the name of one weight that holds the rows of `gate_proj` and then those
  /// of `up_proj`.
  std::string joined = {};
  /// The name of the projection back to the hidden size.
  std::string down = "down_proj";
};

/// The feed-forward block of a layer, which computes `down_proj(act(gate_proj(x)) * up_proj(x))`.
class GatedMLP {
 public:
  /// Takes its three projections from `weights`. The sizes, biases and activation are the config's.
  GatedMLP(const DecoderConfig& config, const Weights& weights, const MlpOptions& options = {});

  /// Records the block on each row of `x`. The result has the same shape.
  Handle operator()(const Handle& x) const;

 private:
  std::string activation_;
  Linear gate_proj_, up_proj_, down_proj_;
};

/// A function that records one layer on its input, and returns the layer's output.
using Layer = std::function<Handle(const Call&, const Handle&)>;

/// Llama's layer: attention and then an MLP. Each block gets a normed input, and its result is
/// multiplied by `residual_multiplier` and added to what came in.
class DecoderLayer {
 public:
  /// Takes `input_layernorm`, `self_attn`, `post_attention_layernorm` and the MLP from the weights
  /// of the layer with this number.
  DecoderLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
               const AttentionOptions& attention = {}, const MlpOptions& mlp = {});
  /// Makes a layer that has `mix`, such as a convolution, in the place of attention.
  DecoderLayer(const DecoderConfig& config, const Weights& weights, Layer mix,
               const MlpOptions& mlp = {});

  /// Records the layer on `x`, which has a row for each position of the call.
  Handle operator()(const Call& call, const Handle& x) const;

 private:
  double residual_multiplier_;
  RMSNorm input_norm_, mlp_norm_;
  Layer mix_;
  GatedMLP mlp_;
};

/// Gemma 3's layer. It is like `DecoderLayer`, but each block's output is normed again before it is
/// added.
class SandwichLayer {
 public:
  /// Takes its four norms, `self_attn` and `mlp` from the weights of the layer with this number.
  SandwichLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                const AttentionOptions& attention = {});

  /// Records the layer on `x`, which has a row for each position of the call.
  Handle operator()(const Call& call, const Handle& x) const;

 private:
  RMSNorm before_attention_, after_attention_, before_mlp_, after_mlp_;
  Attention attention_;
  GatedMLP mlp_;
};

}  // namespace ironsand::lm
