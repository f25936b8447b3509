// Granite is Llama with multipliers on its embedding, scores, residuals and logits. Granite 4 may
// have Mamba2 in place of attention, and is built where it has no experts.

#include "ironsand/lm/family.hpp"
#include "ironsand/lm/recurrent.hpp"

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

void read_mamba(const Settings& model, DecoderConfig& config) {
  const char* limits = "time_step_limit";
  if (model.find_finite(limits, 0).value_or(0) > 0 || model.find_finite(limits, 1)) {
    model.not_built(limits);
  }
  const auto expand = model.get<std::int64_t>("mamba_expand", 2);
  if (expand < 1 || expand > 64) model.refuse("mamba_expand must be from 1 to 64");
  const std::int64_t inner = expand * config.hidden_size;
  config.mamba_n_heads = model.get<std::int64_t>("mamba_n_heads", 128);
  if (config.mamba_n_heads < 1 || inner % config.mamba_n_heads != 0) {
    model.refuse("mamba_n_heads must divide mamba_expand * hidden_size");
  }
  // A file that states the size of a head must agree with this; it may also say "auto".
  config.mamba_d_head = inner / config.mamba_n_heads;
  const auto stated = model.find_finite("mamba_d_head");
  if (stated && *stated != static_cast<double>(config.mamba_d_head)) {
    model.refuse("mamba_n_heads * mamba_d_head must be mamba_expand * hidden_size");
  }
  config.mamba_d_state = model.get<std::int64_t>("mamba_d_state", 256);
  config.mamba_n_groups = model.get<std::int64_t>("mamba_n_groups", 1);
  config.conv_kernel = model.get<std::int64_t>("mamba_d_conv", 4);
  config.conv_bias = model.get<bool>("mamba_conv_bias", true);
  config.mixer_bias = model.get<bool>("mamba_proj_bias", false);
}

void read_granite_hybrid(const Settings& model, DecoderConfig& config) {
  if (model.get<std::int64_t>("num_local_experts", 8) != 0) model.not_built("a mixture of experts");
  read_recurrent_layers(model, config, {"mamba", "linear_attention"},
                        [](std::int64_t) { return true; });
  if (!config.recurrent_layers.empty()) read_mamba(model, config);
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
  const MlpOptions mlp{.name = "shared_mlp", .joined = "input_linear", .down = "output_linear"};
  if (!config.is_recurrent(layer)) return DecoderLayer(config, layer, weights, {}, mlp);
  return DecoderLayer(config, weights, Mamba2(config, weights["mamba"]), mlp);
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
