// SmolLM3 is Llama with no RoPE in some layers, by default every fourth.

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_smollm3(const Settings& model, DecoderConfig& config) {
  config.attention_bias = model.get<bool>("attention_bias", false);
  config.mlp_bias = model.get<bool>("mlp_bias", false);
  read_rope(model, rope_settings(model), config);

  // In spite of its name, the list has a 1 for each layer that has RoPE.
  std::vector<std::int64_t> has_rope;
  if (model.has("no_rope_layers")) {
    has_rope = model.list<std::int64_t>("no_rope_layers");
  } else {
    const auto interval = model.get<std::int64_t>("no_rope_layer_interval", 4);
    if (interval < 1) model.refuse("no_rope_layer_interval must be at least 1");
    for (std::int64_t i = 1; i <= config.num_hidden_layers; ++i) has_rope.push_back(i % interval);
  }
  if (std::ssize(has_rope) < config.num_hidden_layers) {
    model.refuse("no_rope_layers must have an entry for each layer");
  }
  for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
    if (has_rope[layer] == 0) config.layers_without_rope.push_back(layer);
  }
  const bool slides = model.get<bool>("use_sliding_window", false) && model.has("sliding_window");
  read_windows(model, config, [&](std::int64_t layer) { return slides && has_rope[layer] == 0; });
}

Layer smollm3_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights);
}

[[maybe_unused]] const Family& smollm3 =
    add_family({.model_type = "smollm3",
                .name = "SmolLM3",
                .defaults = R"({"eos_token_id": 128001, "num_key_value_heads": 4,
                                "max_position_embeddings": 32768, "rope_theta": 2e6,
                                "tie_word_embeddings": true})",
                .read = read_smollm3,
                .make_layer = smollm3_layer});

}  // namespace
}  // namespace ironsand::lm
