// Phi-3 and Phi-4 store joined projections, and may turn only a part of each head.

#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

void read_phi3(const Settings& model, DecoderConfig& config) {
  const Settings rope = rope_settings(model);
  const char* key = "partial_rotary_factor";
  const auto share = rope.get<double>(key, model.get<double>(key, 1));
  if (share <= 0 || share > 1) model.refuse("partial_rotary_factor must be above 0 and at most 1");
  config.rotary_dim = static_cast<std::int64_t>(static_cast<double>(config.head_size()) * share);
  read_rope(model, rope, config);
  read_windows(model, config, [&](std::int64_t) { return model.has("sliding_window"); });
}

Layer phi3_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  return DecoderLayer(config, layer, weights, {.joined = true}, {.joined = "gate_up_proj"});
}

[[maybe_unused]] const Family& phi3 =
    add_family({.model_type = "phi3",
                .name = "Phi4",
                .defaults = R"({"eos_token_id": 32000, "rms_norm_eps": 1e-5,
                                "max_position_embeddings": 4096,
                                "original_max_position_embeddings": 4096})",
                .read = read_phi3,
                .make_layer = phi3_layer});

}  // namespace
}  // namespace ironsand::lm
