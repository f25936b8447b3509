// Most layers of LFM2 mix their rows with a short gated convolution, and the others attend.

#include <algorithm>

#include "ironsand/lm/family.hpp"
#include "ironsand/lm/recurrent.hpp"

namespace ironsand::lm {
namespace {

/// The stated width is that of an MLP without a gate, which this narrows to the same cost.
std::int64_t adjusted_width(const Settings& model, std::int64_t stated) {
  const std::int64_t width = 2 * stated / 3;
  const auto multiplier = model.find<double>("block_ffn_dim_multiplier");
  if (!multiplier) return width;
  const auto unit = model.get<std::int64_t>("block_multiple_of", 256);
  if (unit < 1) model.refuse("block_multiple_of must be at least 1");
  if (*multiplier <= 0 || *multiplier > 64) {
    model.refuse("block_ffn_dim_multiplier must be above 0 and at most 64");
  }
  const auto scaled = static_cast<std::int64_t>(*multiplier * static_cast<double>(width));
  return (scaled + unit - 1) / unit * unit;
}

void read_lfm2(const Settings& model, DecoderConfig& config) {
  config.eps = model.get<double>("norm_eps", 1e-5);
  config.tie_word_embeddings = model.get<bool>("tie_embedding", config.tie_word_embeddings);
  config.intermediate_size = model.get<std::int64_t>("block_ff_dim", config.intermediate_size);
  if (model.get<bool>("block_auto_adjust_ff_dim", true)) {
    config.intermediate_size = adjusted_width(model, config.intermediate_size);
  }
  config.conv_kernel = model.get<std::int64_t>("conv_L_cache", 3);
  config.conv_bias = config.mixer_bias = model.get<bool>("conv_bias", false);
  read_rope(model, rope_settings(model), config);

  const bool names_layers = model.has("full_attn_idxs");
  std::vector<std::int64_t> attending;
  if (names_layers) attending = model.list<std::int64_t>("full_attn_idxs");
  read_recurrent_layers(model, config, {"conv"}, [&](std::int64_t layer) {
    return names_layers && std::ranges::count(attending, layer) == 0;
  });
}

Layer short_convolution(const DecoderConfig& config, const Weights& weights) {
  const std::int64_t width = config.hidden_size;
  const std::vector<Linear> parts =
      Linear(weights["in_proj"], width, 3 * width, config.mixer_bias).split({width, width, width});
  const CausalConv1d conv(config, weights["conv"], width);
  const Linear out_proj(weights["out_proj"], width, width, config.mixer_bias);
  return [=](const Call& call, const Handle& x) {
    const Handle gate_in = parts[0](x), gate_out = parts[1](x);
    return out_proj(gate_out * conv(call, gate_in * parts[2](x)));
  };
}

Layer lfm2_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  if (!config.is_recurrent(layer)) return DecoderLayer(config, layer, weights, {.qk_norm = true});
  return DecoderLayer(config, weights, short_convolution(config, weights["conv"]));
}

[[maybe_unused]] const Family& lfm2 =
    add_family({.model_type = "lfm2",
                .name = "Lfm2",
                .defaults = R"({"eos_token_id": 2, "num_key_value_heads": 8, "rope_theta": 1e6,
                                "max_position_embeddings": 128000, "intermediate_size": 12288,
                                "block_ffn_dim_multiplier": 1.0, "tie_word_embeddings": true})",
                .read = read_lfm2,
                .make_layer = lfm2_layer,
                .renames = {{"model.embedding_norm", "model.norm"},
                            {"operator_norm", "input_layernorm"},
                            {"ffn_norm", "post_attention_layernorm"},
                            {"feed_forward.w1", "mlp.gate_proj"},
                            {"feed_forward.w3", "mlp.up_proj"},
                            {"feed_forward.w2", "mlp.down_proj"},
                            {"self_attn.out_proj", "self_attn.o_proj"},
                            {"q_layernorm", "q_norm"},
                            {"k_layernorm", "k_norm"}}});

}  // namespace
}  // namespace ironsand::lm
