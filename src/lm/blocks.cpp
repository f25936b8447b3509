#include "ironsand/lm/blocks.hpp"

#include <algorithm>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/lm/family.hpp"
#include "ironsand/lm/rope.hpp"
#include "lm/files.hpp"
#include "ops/q4.hpp"

namespace ironsand::lm {

void require_activation(std::string_view name, Location where) {
  constexpr std::string_view known[] = {"silu", "swish", "gelu", "gelu_pytorch_tanh", "gelu_new"};
  if (std::ranges::count(known, name) == 0) {
    fail(Kind::unsupported, where, "the hidden_act {} is not built", quoted_name(name));
  }
}

Handle activate(std::string_view name, const Handle& x, Location where) {
  require_activation(name, where);
  if (name == "silu" || name == "swish") return silu(x, where);
  return gelu(x, name == "gelu" ? "none" : "tanh", where);
}

Handle residual_add(const Handle& x, const Handle& output, double multiplier, Location where) {
  const Handle shaped = output.reshape(x.shape(), where);
  if (multiplier == 1) return Term(x, where) + shaped;
  return step("AXPY", {shaped, x}, {{"scalar_factor", multiplier}}, where);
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
    if (count < 1 || count > outputs - first) {
      reject(Location::unknown(), "a weight of {} rows cannot be split into {}", outputs,
             fmt::join(rows, ", "));
    }
    // The last block of the weight is padded, so the last part may end inside it.
    if (count % unit != 0 && first + count != outputs) {
      fail(Kind::unsupported, Location::unknown(),
           "splitting {} rows off the 4-bit weight {} is not built; they must be a multiple of {}",
           count, weight.name(), unit);
    }
    Linear& part = parts.emplace_back();
    if (weight) part.weight = weight[Slice{first / unit, (first + count + unit - 1) / unit}];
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

Handle attend(const Handle& queries, const Handle& keys, const Handle& values,
              const AttentionMask& mask, Location where) {
  Keywords keywords{{"heads_interleaved", true}, {"kv_interleaved", true}};
  if (!mask.causal) keywords.emplace("causal", false);
  if (mask.window) keywords.emplace("window", *mask.window);
  if (mask.scale) keywords.emplace("scale", *mask.scale);
  const Handle heads = step("MHA", {queries, keys, values}, keywords, where);
  return heads.reshape({heads.shape()[0], -1}, where);
}

Type KVCache::type_of(const DecoderConfig& config, std::int64_t head_size) {
  // Attention reads keys in whole blocks.
  return array_of<bf16>(round_up(config.table_rows(), 64), config.num_key_value_heads, head_size);
}

Handle KVCache::attend(const Call& call, const Handle& queries, const Handle& new_keys,
                       const Handle& new_values, const AttentionMask& mask, Location where) const {
  if (new_keys) copy(new_keys, call.current(keys), where);
  if (new_values) copy(new_values, call.current(values), where);
  const Expression seen = call.position + 1;
  return lm::attend(queries, keys.first(seen, where), values.first(seen, where), mask, where);
}

Attention::Attention(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                     const AttentionOptions& options)
    : head_size_(config.head_size_of(layer)),
      slides_(config.slides(layer)),
      has_rope_(std::ranges::count(config.layers_without_rope, layer) == 0),
      owns_cache_(config.cache_owner(layer) == layer),
      mask_{.scale = config.attention_multiplier} {
  // The window of a config counts the query's own position, and that of a mask does not.
  if (slides_ && config.sliding_window && *config.sliding_window < config.max_seq_len) {
    mask_.window = *config.sliding_window - 1;
  }
  const std::int64_t owner = config.cache_owner(layer);
  const Type cache = KVCache::type_of(config, head_size_);
  cache_ = {weights.state(fmt::format("keys.{}", owner), cache),
            weights.state(fmt::format("values.{}", owner), cache)};

  const std::int64_t hidden = config.hidden_size;
  const std::int64_t queries = config.num_attention_heads * head_size_;
  const std::int64_t keys = config.num_key_value_heads * head_size_;
  const bool bias = config.attention_bias;
  if (options.joined) {
    const std::vector<Linear> parts =
        Linear(weights["qkv_proj"], hidden, queries + 2 * keys, bias).split({queries, keys, keys});
    q_proj_ = parts[0];
    k_proj_ = parts[1];
    v_proj_ = parts[2];
  } else {
    q_proj_ = Linear(weights["q_proj"], hidden, queries, bias);
    if (owns_cache_) k_proj_ = Linear(weights["k_proj"], hidden, keys, bias);
    if (owns_cache_) v_proj_ = Linear(weights["v_proj"], hidden, keys, bias);
  }
  o_proj_ = Linear(weights["o_proj"], queries, hidden, bias && options.o_bias);
  if (options.qk_norm) q_norm_.emplace(config, weights["q_norm"], head_size_);
  if (options.qk_norm && owns_cache_) k_norm_.emplace(config, weights["k_norm"], head_size_);
  if (options.v_norm) v_norm_.emplace().eps = config.eps;
  if (owns_cache_) return;
  // Some checkpoints store these for every layer.
  for (const char* name : {"k_proj", "v_proj", "k_norm"}) weights[name].ignore();
}

Handle Attention::operator()(const Call& call, const Handle& x) const {
  const auto heads = [&](const Linear& projection, const std::optional<RMSNorm>& norm) {
    const Handle split = projection(x).reshape({call.count, -1, head_size_});
    return norm ? (*norm)(split) : split;
  };
  const auto rotated = [&](const Handle& split) {
    return has_rope_ ? rotate(split, slides_ ? call.sliding_angles : call.angles) : split;
  };
  const Handle queries = rotated(heads(q_proj_, q_norm_));
  const Handle keys = owns_cache_ ? rotated(heads(k_proj_, k_norm_)) : Handle();
  const Handle values = owns_cache_ ? heads(v_proj_, v_norm_) : Handle();
  return o_proj_(cache_.attend(call, queries, keys, values, mask_));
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
  const Handle gate = activate(activation_, gate_proj_(x));
  return down_proj_(gate * up_proj_(x));
}

DecoderLayer::DecoderLayer(const DecoderConfig& config, std::int64_t layer, const Weights& weights,
                           const AttentionOptions& attention, const MlpOptions& mlp)
    : DecoderLayer(config, weights, Attention(config, layer, weights["self_attn"], attention),
                   mlp) {}

DecoderLayer::DecoderLayer(const DecoderConfig& config, const Weights& weights, Layer mix,
                           const MlpOptions& mlp)
    : residual_multiplier_(config.residual_multiplier),
      input_norm_(config, weights["input_layernorm"], config.hidden_size),
      mlp_norm_(config, weights["post_attention_layernorm"], config.hidden_size),
      mix_(std::move(mix)),
      mlp_(config, weights[mlp.name], mlp) {}

Handle DecoderLayer::operator()(const Call& call, const Handle& x) const {
  const Handle mixed = residual_add(x, mix_(call, input_norm_(x)), residual_multiplier_);
  return residual_add(mixed, mlp_(mlp_norm_(mixed)), residual_multiplier_);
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
