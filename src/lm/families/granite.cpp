// Granite is Llama with multipliers on its embedding, scores, residuals and logits.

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

[[maybe_unused]] const Family& granite = add_family({.model_type = "granite",
                                                     .name = "Granite",
                                                     .defaults = R"({"eos_token_id": 2})",
                                                     .read = read_granite,
                                                     .make_layer = granite_layer});

}  // namespace
}  // namespace ironsand::lm
