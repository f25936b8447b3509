// A family of language models that the library does not have, run on random weights.

#include <iostream>
#include <ironsand/lm/family.hpp>
#include <ironsand/lm/llama.hpp>

using namespace ironsand;
using namespace ironsand::lm;

namespace {

void read_parallel(const Settings& model, DecoderConfig& config) {
  config.residual_multiplier = model.get<double>("residual_scale", 1);
  read_rope(model, rope_settings(model), config);
}

Layer parallel_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  const RMSNorm norm(config, weights["input_layernorm"], config.hidden_size);
  const Attention attention(config, layer, weights["self_attn"], {.qk_norm = true});
  const GatedMLP mlp(config, weights["mlp"]);
  return [=, scale = config.residual_multiplier](const Call& call, const Handle& x) {
    const Handle normed = norm(x);
    const Handle attended = attention(call, normed);
    return residual_add(x, attended + mlp(normed), scale);
  };
}

}  // namespace

int main() {
  add_family({.model_type = "parallel",
              .name = "Parallel",
              .defaults = R"({"rope_theta": 50000, "max_position_embeddings": 16})",
              .read = read_parallel,
              .make_layer = parallel_layer,
              .renames = {{"ln", "input_layernorm"}}});

  const char* settings = R"({"model_type": "parallel", "residual_scale": 0.5, "vocab_size": 64,
      "hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1,
      "num_attention_heads": 2})";
  const DecoderConfig config = DecoderConfig::of(Settings::parse(settings, "config.json"));
  CausalLM model(Decoder(config, random_weights(config, 1)), {.check = true});
  const Tokens tokens = model.generate({1, 2, 3}, 2);

  const bool passed =
      tokens.size() == 2 && weight_shapes(config).contains("model.layers.0.ln.weight");
  std::cout << (passed ? "PASS!\n" : "FAIL\n");
  return passed ? 0 : 1;
}
