#include "ironsand/lm/blocks.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/lm/family.hpp"
#include "ops/q4.hpp"

namespace ironsand::lm {

Handle Call::current(const Handle& table) const {
  const Handle window = table[Slice{start, start + count}];
  return is_prompt ? window.first(rows) : window;
}

Linear::Linear(const Weights& weights, std::int64_t in, std::int64_t out, bool has_bias)
    : weight(weights.for_products(weights.take("weight", {out, in}))),
      bias(has_bias ? weights.take("bias", {out}) : Handle()),
      outputs(out) {}

std::vector<Linear> Linear::split(const std::vector<std::int64_t>& rows) const {
  const std::int64_t unit = weight && weight.dtype() == DType::u8 ? q4_side : 1;
  std::vector<Linear> parts;
  std::int64_t first = 0;
  for (const std::int64_t count : rows) {
    if (count % unit != 0) {
      fail(Kind::unsupported, Location::unknown(),
           "splitting {} rows off the 4-bit weight {} is not built; they must be a multiple of {}",
           count, weight.name(), unit);
    }
    Linear& part = parts.emplace_back();
    if (weight) part.weight = weight[Slice{first / unit, (first + count) / unit}];
    if (bias) part.bias = bias[Slice{first, first + count}];
    part.outputs = count;
    first += count;
  }
  return parts;
}

Handle Linear::operator()(const Handle& x) const {
  return weight.dtype() == DType::u8 ? linear_q4(x, weight, outputs, bias)
                                     : linear(x, weight, bias);
}

RMSNorm::RMSNorm(const DecoderConfig& config, const Weights& weights, std::int64_t width)
    : weight(weights.take("weight", {width}, family_of(config.model_type).norm_offset)),
      eps(config.eps) {}

Attention::Attention(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                     const AttentionOptions& options)
    : layer_(layer),
      head_size_(config.head_size()),
      slides_(std::ranges::count(config.sliding_layers, layer) > 0),
      has_rope_(std::ranges::count(config.layers_without_rope, layer) == 0),
      keywords_{{"heads_interleaved", true}, {"kv_interleaved", true}} {
  // The window of a config counts the query's own position, and that of MHA does not.
  if (slides_ && config.sliding_window && *config.sliding_window < config.max_seq_len) {
    keywords_.emplace("window", *config.sliding_window - 1);
  }
  if (config.attention_multiplier) keywords_.emplace("scale", *config.attention_multiplier);

  const std::int64_t hidden = config.hidden_size;
  const std::int64_t queries = config.num_attention_heads * head_size_;
  const std::int64_t keys = config.num_key_value_heads * head_size_;
  const bool bias = config.attention_bias;
  const std::vector<Linear> projections =
      options.joined ? Linear(weights["qkv_proj"], hidden, queries + 2 * keys, bias)
                           .split({queries, keys, keys})
                     : std::vector{Linear(weights["q_proj"], hidden, queries, bias),
                                   Linear(weights["k_proj"], hidden, keys, bias),
                                   Linear(weights["v_proj"], hidden, keys, bias)};
  q_proj_ = projections[0];
  k_proj_ = projections[1];
  v_proj_ = projections[2];
  o_proj_ = Linear(weights["o_proj"], queries, hidden, bias && options.o_bias);
  if (options.qk_norm) {
    q_norm_ = RMSNorm(config, weights["q_norm"], head_size_);
    k_norm_ = RMSNorm(config, weights["k_norm"], head_size_);
  }
}

Handle Attention::rotated(const Call& call, const Handle& heads) const {
  if (!has_rope_) return heads;
  const Handle& angles = slides_ ? call.sliding_angles : call.angles;
  const std::int64_t turned = angles.shape().back();
  if (turned == head_size_) return rope(heads, angles);
  const Handle part = heads.index({Slice{}, Slice{}, Slice{.stop = turned}});
  copy(rope(copy(part), angles), part);
  return heads;
}

Handle Attention::operator()(const Call& call, const Handle& x) const {
  const auto heads = [&](const Linear& projection, const RMSNorm& norm) {
    const Handle split = projection(x).reshape({call.count, -1, head_size_});
    return norm.weight ? norm(split) : split;
  };
  const Handle& keys = call.states->at(fmt::format("keys.{}", layer_));
  const Handle& values = call.states->at(fmt::format("values.{}", layer_));
  const Handle queries = rotated(call, heads(q_proj_, q_norm_));
  copy(rotated(call, heads(k_proj_, k_norm_)), call.current(keys));
  copy(heads(v_proj_, {}), call.current(values));
  const Expression seen = call.position + 1;
  const Handle attended = step("MHA", {queries, keys.first(seen), values.first(seen)}, keywords_);
  return o_proj_(attended.reshape({call.count, -1}));
}

GatedMLP::GatedMLP(const DecoderConfig& config, const Weights& weights, const MlpOptions& options)
    : activation_(config.hidden_act) {
  const std::int64_t hidden = config.hidden_size, inner = config.intermediate_size;
  const bool bias = config.mlp_bias;
  const std::vector<Linear> projections =
      !options.joined.empty()
          ? Linear(weights[options.joined], hidden, 2 * inner, bias).split({inner, inner})
          : std::vector{Linear(weights["gate_proj"], hidden, inner, bias),
                        Linear(weights["up_proj"], hidden, inner, bias)};
  gate_proj_ = projections[0];
  up_proj_ = projections[1];
  down_proj_ = Linear(weights[options.down], inner, hidden, bias);
}

Handle GatedMLP::operator()(const Handle& x) const {
  const Handle projected = gate_proj_(x);
  const Handle gate = activation_ == "silu" || activation_ == "swish"
                          ? silu(projected)
                          : gelu(projected, activation_ == "gelu" ? "none" : "tanh");
  return down_proj_(gate * up_proj_(x));
}

DecoderLayer::DecoderLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                           const AttentionOptions& attention, const MlpOptions& mlp)
    : residual_multiplier_(config.residual_multiplier),
      input_norm_(config, weights["input_layernorm"], config.hidden_size),
      mlp_norm_(config, weights["post_attention_layernorm"], config.hidden_size),
      attention_(config, layer, weights["self_attn"], attention),
      mlp_(config, weights[mlp.name], mlp) {}

Handle DecoderLayer::add_residual(const Handle& x, const Handle& output) const {
  if (residual_multiplier_ == 1) return x + output;
  return step("AXPY", {output, x}, {{"scalar_factor", residual_multiplier_}});
}

Handle DecoderLayer::operator()(const Call& call, const Handle& x) const {
  const Handle mixed = add_residual(x, attention_(call, input_norm_(x)));
  return add_residual(mixed, mlp_(mlp_norm_(mixed)));
}

SandwichLayer::SandwichLayer(const DecoderConfig& config, std::int64_t layer,
                             const Weights& weights, const AttentionOptions& attention)
    : before_attention_(config, weights["input_layernorm"], config.hidden_size),
      after_attention_(config, weights["post_attention_layernorm"], config.hidden_size),
      before_mlp_(config, weights["pre_feedforward_layernorm"], config.hidden_size),
      after_mlp_(config, weights["post_feedforward_layernorm"], config.hidden_size),
      attention_(config, layer, weights["self_attn"], attention),
      mlp_(config, weights["mlp"]) {}

Handle SandwichLayer::operator()(const Call& call, const Handle& x) const {
  const Handle mixed = x + after_attention_(attention_(call, before_attention_(x)));
  return mixed + after_mlp_(mlp_(before_mlp_(mixed)));
}

}  // namespace ironsand::lm
