// Gemma 3 norms each block's output too. Most of its layers slide, with a RoPE base of their own.

#include <cmath>

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_gemma3(const Settings& model, DecoderConfig& config) {
  model.forbid(
      {"attn_logit_softcapping", "final_logit_softcapping", "use_bidirectional_attention"});
  config.hidden_act = model.get<std::string>("hidden_activation", "gelu_pytorch_tanh");
  config.attention_bias = model.get<bool>("attention_bias", false);
  config.attention_multiplier = 1 / std::sqrt(model.get<double>("query_pre_attn_scalar", 256));

  const auto period = model.get<std::int64_t>("sliding_window_pattern", 6);
  if (period < 1) model.refuse("sliding_window_pattern must be at least 1");
  read_windows(model, config, [&](std::int64_t layer) { return (layer + 1) % period != 0; });

  const Settings by_type = model.object("rope_parameters");
  const Settings global = by_type.object("full_attention"), scaling = model.object("rope_scaling");
  read_rope(model, scaling.is_empty() ? global : scaling, config);
  if (!scaling.has("rope_theta")) {
    config.rope_theta = global.get<double>("rope_theta", config.rope_theta);
  }
  const Settings local = by_type.object("sliding_attention");
  if (local.get<std::string>("rope_type", local.get<std::string>("type", "default")) != "default") {
    model.not_built("RoPE scaling in the sliding layers");
  }
  config.rope_local_base_freq =
      local.get<double>("rope_theta", model.get<double>("rope_local_base_freq", 10000));
}

Layer gemma3_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return SandwichLayer(config, layer, weights, {.qk_norm = true});
}

[[maybe_unused]] const Family& gemma3 =
    add_family({.model_type = "gemma3_text",
                .name = "Gemma3",
                .defaults = R"({"eos_token_id": 1, "num_key_value_heads": 4, "head_dim": 256,
                                "max_position_embeddings": 131072, "rope_theta": 1e6,
                                "sliding_window": 4096, "tie_word_embeddings": true})",
                .read = read_gemma3,
                .make_layer = gemma3_layer,
                .norm_offset = 1,
                .scales_embedding = true});

}  // namespace
}  // namespace ironsand::lm
