// Qwen2 has biases on its queries, keys and values. Qwen3 norms each head of queries and keys.

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_qwen(const Settings& model, DecoderConfig& config) {
  config.attention_bias = config.model_type == "qwen2" || model.get<bool>("attention_bias", false);
  read_rope(model, rope_settings(model), config);
  if (!model.get<bool>("use_sliding_window", false) || !model.has("sliding_window")) return;
  const auto first = model.get<std::int64_t>("max_window_layers", 28);
  read_windows(model, config, [&](std::int64_t layer) { return layer >= first; });
}

Layer qwen2_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights, {.o_bias = false});
}

Layer qwen3_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights, {.qk_norm = true});
}

[[maybe_unused]] const Family& qwen2 =
    add_family({.model_type = "qwen2",
                .name = "Qwen2",
                .defaults = R"({"num_key_value_heads": 32, "sliding_window": 4096,
                                "max_position_embeddings": 32768})",
                .read = read_qwen,
                .make_layer = qwen2_layer});

[[maybe_unused]] const Family& qwen3 =
    add_family({.model_type = "qwen3",
                .name = "Qwen3",
                .defaults = R"({"num_key_value_heads": 32, "sliding_window": 4096,
                                "max_position_embeddings": 32768, "head_dim": 128})",
                .read = read_qwen,
                .make_layer = qwen3_layer});

}  // namespace
}  // namespace ironsand::lm
