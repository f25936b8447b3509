#include "ironsand/lm/recurrent.hpp"

#include <cmath>

#include "core/fail.hpp"

namespace ironsand::lm {
namespace {

/// A row for each tap, from a weight that has a row for each channel.
Handle taps_of(const Weights& weights, std::int64_t channels, std::int64_t count) {
  const Tensor stored = weights.values("weight", {channels, 1, count});
  if (!stored) return {};
  const Tensor taps = Tensor::zeros(array_of<bf16>(count, channels));
  for (std::int64_t i = 0; i < taps.elements(); ++i) {
    taps.set(i, stored.at(i % channels * count + i / channels));
  }
  return weights.derived("taps", taps);
}

Handle scan_constants(const Weights& weights, std::int64_t heads) {
  const Tensor bias = weights.values("dt_bias", {heads});
  const Tensor a_log = weights.values("A_log", {heads}), d = weights.values("D", {heads});
  if (!bias || !a_log || !d) return {};
  const Tensor constants = Tensor::zeros(array_of<float>(heads, 3));
  for (std::int64_t head = 0; head < heads; ++head) {
    constants.set(3 * head, bias.at(head));
    constants.set(3 * head + 1, -std::exp(a_log.at(head)));
    constants.set(3 * head + 2, d.at(head));
  }
  return weights.derived("constants", constants);
}

}  // namespace

Type Checkpoints::type_of(const Type& one, std::int64_t max_seq_len, std::int64_t chunk,
                          Location where) {
  if (max_seq_len < 1 || chunk < 1) {
    reject(where, "checkpoints need a positive context and chunk, not {} and {}", max_seq_len,
           chunk);
  }
  Type all = one;
  all.shape.insert(all.shape.begin(), (max_seq_len - 1) / chunk + 2);
  return all;
}

Checkpoints Checkpoints::of(const DecoderConfig& config, const Weights& weights,
                            std::string_view name, const Type& one) {
  const std::int64_t chunk = config.chunk();
  return {weights.recurrent_state(name, type_of(one, config.max_seq_len, chunk)), chunk};
}

CausalConv1d::CausalConv1d(const DecoderConfig& config, const Weights& weights,
                           std::int64_t channels)
    : taps_(taps_of(weights, channels, config.conv_kernel)),
      bias_(config.conv_bias ? weights.take("bias", {channels}) : Handle()),
      history_(Checkpoints::of(config, weights, "history",
                               array_of<bf16>(config.conv_kernel - 1, channels))) {}

Handle CausalConv1d::operator()(const Call& call, const Handle& x) const {
  const Handle sums = causal_conv1d(x, taps_, {history_.before(call), history_.after(call)});
  return bias_ ? sums + bias_ : sums;
}

Mamba2::Mamba2(const DecoderConfig& config, const Weights& weights)
    : activation_(config.hidden_act),
      groups_(config.mamba_n_groups),
      conv_(config, weights["conv1d"], config.mamba_channels()),
      constants_(scan_constants(weights, config.mamba_n_heads)),
      state_(Checkpoints::of(
          config, weights, "state",
          array_of<float>(config.mamba_n_heads, config.mamba_d_head, config.mamba_d_state))) {
  const std::int64_t heads = config.mamba_n_heads, inner = heads * config.mamba_d_head;
  const std::int64_t channels = config.mamba_channels();
  const std::vector<Linear> parts =
      Linear(weights["in_proj"], config.hidden_size, inner + channels + heads, config.mixer_bias)
          .split({inner, channels, heads});
  gate_proj_ = parts[0];
  xbc_proj_ = parts[1];
  dt_proj_ = parts[2];
  norm_ = RMSNorm(config, weights["norm"], inner);
  out_proj_ = Linear(weights["out_proj"], inner, config.hidden_size, config.mixer_bias);
}

Handle Mamba2::operator()(const Call& call, const Handle& x) const {
  const Handle xbc = activate(activation_, conv_(call, xbc_proj_(x)));
  const std::vector<Handle> scanned = step_all(
      "SelectiveScan", {xbc, dt_proj_(x), constants_, state_.before(call)}, {{"groups", groups_}});
  copy(scanned[1], state_.after(call));
  const Handle gated = scanned[0] * silu(gate_proj_(x));
  if (groups_ == 1) return out_proj_(norm_(gated));
  // Each group is normed by itself, with its own part of the weight.
  const Handle normed = rms_norm(gated.reshape({call.count * groups_, -1}), {}, norm_.eps);
  return out_proj_(normed.reshape(gated.shape()) * norm_.weight);
}

}  // namespace ironsand::lm
