#pragma once

// The parts that decoder models are made of, with PyTorch's names. A block takes its weights when
// it is made, and records steps when it is called in a graph's body.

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

/// Throws `[unsupported]` unless `activate` knows the `hidden_act` of that name.
void require_activation(std::string_view name, Location where = {});
/// Records that activation on `x`.
Handle activate(std::string_view name, const Handle& x, Location where = {});

/// Records `x + multiplier * output`, in one step.
Handle residual_add(const Handle& x, const Handle& output, double multiplier, Location where = {});

/// `x @ weight.T + bias`.
struct Linear {
  Linear() = default;
  Linear(const Weights& weights, std::int64_t in, std::int64_t out, bool has_bias = false);

  /// The projections through consecutive runs of the weight's rows.
  std::vector<Linear> split(const std::vector<std::int64_t>& rows) const;
  Handle operator()(const Handle& x) const;

  /// The weight is bf16, or else 4-bit blocks.
  Handle weight, bias;
  std::int64_t outputs = 0;
};

struct RMSNorm {
  RMSNorm() = default;
  /// Over a last axis of `width`, with the config's epsilon and its family's `norm_offset`.
  RMSNorm(const DecoderConfig& config, const Weights& weights, std::int64_t width);

  Handle operator()(const Handle& x) const { return rms_norm(x, weight, eps); }

  Handle weight;
  double eps = 0;
};

/// Which keys a query sees, and how it weighs them.
struct AttentionMask {
  /// It sees none that come after it.
  bool causal = true;
  /// How many positions it sees to either side, besides its own. By default, all.
  std::optional<std::int64_t> window = {};
  /// What the scores are multiplied by. By default, one over the root of the head size.
  std::optional<double> scale = {};
};

/// Records attention on operands of (rows, heads, head size), whose queries are the last positions
/// of the keys. Returns (rows, heads * head size).
Handle attend(const Handle& queries, const Handle& keys, const Handle& values,
              const AttentionMask& mask, Location where = {});

/// The keys and values of every position so far, as two states.
struct KVCache {
  /// The type of each state, for heads of that size.
  static Type type_of(const DecoderConfig& config, std::int64_t head_size);

  /// Stores the call's keys and values, unless they are empty, and attends to all up to them.
  Handle attend(const Call& call, const Handle& queries, const Handle& new_keys,
                const Handle& new_values, const AttentionMask& mask, Location where = {}) const;

  Handle keys, values;
};

struct AttentionOptions {
  /// Each head's queries and keys pass `q_norm` and `k_norm` before RoPE.
  bool qk_norm = false;
  /// One `qkv_proj` holds the rows of the three projections.
  bool joined = false;
  /// `attention_bias` applies to `o_proj` too.
  bool o_bias = true;
  /// Each head's values pass a norm that has no weight.
  bool v_norm = false;
};

/// Causal self-attention with a cache. The config says whether this layer slides, has RoPE, and
/// reads another layer's cache.
class Attention {
 public:
  Attention(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
            const AttentionOptions& options = {});

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  std::int64_t head_size_;
  bool slides_, has_rope_, owns_cache_;
  AttentionMask mask_;
  KVCache cache_;
  Linear q_proj_, k_proj_, v_proj_, o_proj_;
  std::optional<RMSNorm> q_norm_, k_norm_, v_norm_;
};

struct MlpOptions {
  /// Its name in a layer.
  std::string name = "mlp";
  /// If it is given, the name of one weight that holds the rows of `gate_proj` and of `up_proj`.
  std::string joined = {};
  std::string down = "down_proj";
};

/// `down_proj(act(gate_proj(x)) * up_proj(x))`.
class GatedMLP {
 public:
  GatedMLP(const DecoderConfig& config, const Weights& weights, const MlpOptions& options = {});

  Handle operator()(const Handle& x) const;

 private:
  std::string activation_;
  Linear gate_proj_, up_proj_, down_proj_;
};

/// Records one layer on its input, and returns its output.
using Layer = std::function<Handle(const Call&, const Handle&)>;

/// Attention and then an MLP, each of a normed input, and each added to what it was given.
class DecoderLayer {
 public:
  DecoderLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
               const AttentionOptions& attention = {}, const MlpOptions& mlp = {});
  /// With `mix`, such as a convolution, in the place of attention.
  DecoderLayer(const DecoderConfig& config, const Weights& weights, Layer mix,
               const MlpOptions& mlp = {});

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  double residual_multiplier_;
  RMSNorm input_norm_, mlp_norm_;
  Layer mix_;
  GatedMLP mlp_;
};

/// The same, but each block's output is normed again before it is added.
class SandwichLayer {
 public:
  SandwichLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                const AttentionOptions& attention = {});

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  RMSNorm before_attention_, after_attention_, before_mlp_, after_mlp_;
  Attention attention_;
  GatedMLP mlp_;
};

}  // namespace ironsand::lm
