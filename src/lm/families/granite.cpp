// Granite is Llama with multipliers on its embedding, scores, residuals and logits. Granite 4 is
// built where it has neither experts nor Mamba layers.

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_granite(const Settings& model, DecoderConfig& config) {
  model.forbid({"sliding_window"});
  config.attention_bias = model.get<bool>("attention_bias", false);
  config.mlp_bias = model.get<bool>("mlp_bias", false);
  config.attention_multiplier = model.get<double>("attention_multiplier", 1);
  config.embedding_multiplier = model.get<double>("embedding_multiplier", 1);
  config.residual_multiplier = model.get<double>("residual_multiplier", 1);
  config.logits_scaling = model.get<double>("logits_scaling", 1);
  read_rope(model, rope_settings(model), config);
}

Layer granite_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights);
}

void read_granite_hybrid(const Settings& model, DecoderConfig& config) {
  if (model.get<std::int64_t>("num_local_experts", 8) != 0) model.not_built("a mixture of experts");
  if (!model.has("layer_types")) model.not_built("a model of Mamba layers");
  read_windows(model, config, [](std::int64_t) { return false; });
  read_granite(model, config);
  config.mlp_bias = false;
  config.intermediate_size = model.get<std::int64_t>("shared_intermediate_size", 1024);
  if (model.get<std::string>("position_embedding_type", "nope") == "rope") return;
  for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
    config.layers_without_rope.push_back(layer);
  }
}

Layer granite_hybrid_layer(const DecoderConfig& config, std::int64_t layer,
                           const Weights& weights) {
  return DecoderLayer(config, layer, weights, {},
                      {.name = "shared_mlp", .joined = "input_linear", .down = "output_linear"});
}

[[maybe_unused]] const Family& granite_hybrid = add_family({.model_type = "granitemoehybrid",
                                                            .name = "GraniteHybrid",
                                                            .defaults = R"({"eos_token_id": 2})",
                                                            .read = read_granite_hybrid,
                                                            .make_layer = granite_hybrid_layer});

[[maybe_unused]] const Family& granite = add_family({.model_type = "granite",
                                                     .name = "Granite",
                                                     .defaults = R"({"eos_token_id": 2})",
                                                     .read = read_granite,
                                                     .make_layer = granite_layer});

}  // namespace
}  // namespace ironsand::lm
