// Llama, and the models of its architecture, such as SmolLM2.

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_llama(const Settings& model, DecoderConfig& config) {
  model.forbid({"rope_interleaved", "sliding_window"});
  config.attention_bias = model.get<bool>("attention_bias", false);
  config.mlp_bias = model.get<bool>("mlp_bias", false);
  read_rope(model, rope_settings(model), config);
}

Layer llama_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights);
}

[[maybe_unused]] const Family& llama = add_family({.model_type = "llama",
                                                   .name = "Llama",
                                                   .defaults = R"({"eos_token_id": 2})",
                                                   .read = read_llama,
                                                   .make_layer = llama_layer});

}  // namespace
}  // namespace ironsand::lm
