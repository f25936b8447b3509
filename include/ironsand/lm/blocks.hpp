#pragma once

// The parts that decoder models are made of, with PyTorch's names. A block takes its weights when
// it is made, and records steps when it is called in a graph's body.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/graph/functional.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

using NamedHandles = std::map<std::string, Handle, std::less<>>;

namespace detail {
class WeightLedger;
}

/// The weights of a checkpoint whose names begin with one dotted prefix.
class Weights {
 public:
  explicit Weights(detail::WeightLedger& ledger) : ledger_(&ledger) {}

  /// Those under one more name: `weights["self_attn"]["q_proj"]`.
  Weights operator[](std::string_view name) const;
  /// The weight of that name, as bf16, with `offset` added to each value. If it is missing or has
  /// another shape, the result is empty, and the decoder refuses the checkpoint once all blocks are
  /// made.
  Handle take(std::string_view name, const Shape& shape, double offset = 0) const;
  /// A matrix as the config wants products to read it: as it is, or as 4-bit blocks.
  Handle for_products(const Handle& matrix) const;

 private:
  detail::WeightLedger* ledger_;
  std::string prefix_;
};

/// What the layers share while one call of a decoder is recorded.
struct Call {
  /// The rows that this call runs, of a table that has a row for each position.
  Handle current(const Handle& table) const;

  /// It runs a chunk of a prompt, and not one token.
  bool is_prompt;
  /// The rows of each activation. A prompt uses the first `rows` of them.
  std::int64_t count;
  /// The positions of the first row and of the last that is used.
  Expression start, position, rows;
  /// The current rows' RoPE angles: for the layers that attend to everything, and for the others.
  Handle angles, sliding_angles;
  const NamedHandles* states;
};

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

struct AttentionOptions {
  /// Each head's queries and keys pass `q_norm` and `k_norm` before RoPE.
  bool qk_norm = false;
  /// One `qkv_proj` holds the rows of the three projections.
  bool joined = false;
  /// `attention_bias` applies to `o_proj` too.
  bool o_bias = true;
};

/// Causal self-attention with a cache. The config says whether this layer slides and has RoPE.
class Attention {
 public:
  Attention(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
            const AttentionOptions& options = {});

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  Handle rotated(const Call& call, const Handle& heads) const;

  std::int64_t layer_, head_size_;
  bool slides_, has_rope_;
  Keywords keywords_;
  Linear q_proj_, k_proj_, v_proj_, o_proj_;
  RMSNorm q_norm_, k_norm_;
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

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  Handle add_residual(const Handle& x, const Handle& output) const;

  double residual_multiplier_;
  RMSNorm input_norm_, mlp_norm_;
  Attention attention_;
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
