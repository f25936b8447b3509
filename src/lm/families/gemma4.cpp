// Gemma 4 gives each layer an input of its own, made from the tokens. Its global layers have larger
// heads than its sliding ones, and its last layers read the caches of earlier ones.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "ironsand/graph/array_functions.hpp"
#include "ironsand/lm/family.hpp"

namespace ironsand::lm {
namespace {

/// Older files state it once, and newer ones for each global layer.
std::int64_t global_head_size(const Settings& model, const DecoderConfig& config) {
  if (!model.has("per_layer_config")) return model.get<std::int64_t>("global_head_dim", 512);
  const Settings by_layer = model.object("per_layer_config");
  std::vector<std::int64_t> sizes(config.num_hidden_layers, config.head_size());
  for (const std::string& key : by_layer.keys()) {
    std::size_t layer = sizes.size();
    std::from_chars(key.data(), key.data() + key.size(), layer);
    const Settings own = by_layer.object(key.c_str());
    if (layer >= sizes.size() || own.keys() != std::vector<std::string>{"head_dim"}) {
      model.not_built("a per_layer_config that gives anything but the head_dim of layers");
    }
    sizes[layer] = own.get<std::int64_t>("head_dim");
  }
  for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
    if (sizes[layer] == (config.slides(layer) ? config.head_size() : sizes.back())) continue;
    model.not_built("a head_dim that differs between layers of one type");
  }
  return sizes.back();
}

void read_gemma4_rope(const Settings& model, DecoderConfig& config) {
  const Settings by_type = model.object("rope_parameters");
  const Settings global = by_type.object("full_attention");
  const Settings local = by_type.object("sliding_attention");
  const auto type = global.get<std::string>("rope_type", "default");
  if ((type != "default" && type != "proportional") || global.get<double>("factor", 1) != 1 ||
      local.get<std::string>("rope_type", "default") != "default") {
    model.not_built("RoPE scaling in a gemma4_text model");
  }
  config.rope_theta = global.get<double>("rope_theta");
  config.rope_local_base_freq = local.get<double>("rope_theta", 10000);
  if (type == "default") return;
  const auto share = global.get<double>("partial_rotary_factor", 1);
  if (share < 0 || share > 1) model.refuse("partial_rotary_factor must be from 0 to 1");
  config.turning_pairs =
      static_cast<std::int64_t>(share * static_cast<double>(config.rotary_size()) / 2);
}

void read_gemma4(const Settings& model, DecoderConfig& config) {
  model.forbid({"enable_moe_block", "attention_k_eq_v"});
  // With "vision", only the tokens of an image see those after them.
  if (model.find<std::string>("use_bidirectional_attention") == "all") {
    model.not_built("use_bidirectional_attention");
  }
  config.hidden_act = model.get<std::string>("hidden_activation", "gelu_pytorch_tanh");
  config.attention_bias = model.get<bool>("attention_bias", false);
  config.attention_multiplier = 1;
  config.final_logit_softcapping = model.find<double>("final_logit_softcapping");
  config.num_kv_shared_layers = model.get<std::int64_t>("num_kv_shared_layers", 0);
  config.use_double_wide_mlp = model.get<bool>("use_double_wide_mlp", false);
  config.ple_dim = model.get<std::int64_t>("hidden_size_per_layer_input", 0);
  if (config.ple_dim != 0 &&
      model.get<std::int64_t>("vocab_size_per_layer_input") != config.vocab_size) {
    model.not_built("a vocab_size_per_layer_input other than vocab_size");
  }

  read_windows(model, config, [](std::int64_t layer) { return (layer + 1) % 6 != 0; });
  // `transformers` makes the last layer global, whatever the file says.
  std::erase(config.sliding_layers, config.num_hidden_layers - 1);
  if (config.sliding_layers.empty()) config.sliding_window.reset();
  config.global_head_dim = global_head_size(model, config);
  read_gemma4_rope(model, config);
}

/// An operand has fewer than 2^31 elements, so a larger table is copied into runs of its columns.
std::vector<Handle> table_in_parts(const Weights& weights, std::int64_t rows,
                                   std::int64_t columns) {
  const std::int64_t widest = std::numeric_limits<std::int32_t>::max() / rows / 64 * 64;
  if (columns <= widest) return {weights.take("weight", {rows, columns})};
  Tensor table = weights.values("weight", {rows, columns});
  if (!table) return {};
  if (table.dtype() != DType::bf16) table = table.cast(DType::bf16);
  std::vector<Handle> parts;
  for (std::int64_t first = 0; first < columns; first += widest) {
    const std::int64_t width = std::min(widest, columns - first);
    const Tensor part = Tensor::zeros(array_of<bf16>(rows, width));
    const bf16* source = table.values<bf16>().data() + first;
    bf16* target = part.values<bf16>().data();
    for (std::int64_t row = 0; row < rows; ++row) {
      std::memcpy(target + row * width, source + row * columns, width * sizeof(bf16));
    }
    parts.push_back(weights.derived("part" + std::to_string(parts.size()), part));
  }
  return parts;
}

/// The inputs of all layers at once, as (rows, layers, ple_dim).
Layer gemma4_layer_inputs(const DecoderConfig& config, const Weights& model) {
  const std::int64_t layers = config.num_hidden_layers, width = config.ple_dim;
  if (width == 0) return nullptr;
  const std::vector<Handle> table =
      table_in_parts(model["embed_tokens_per_layer"], config.vocab_size, layers * width);
  const Linear projection(model["per_layer_model_projection"], config.hidden_size, layers * width);
  const RMSNorm norm(config, model["per_layer_projection_norm"], width);
  const double projection_scale = 1 / std::sqrt(static_cast<double>(config.hidden_size));
  return [=](const Call& call, const Handle& embeddings) {
    std::vector<Handle> parts;
    parts.reserve(table.size());
    for (const Handle& part : table) parts.push_back(lookup(part, call.ids));
    const Handle rows = parts.size() == 1 ? parts[0] : concatenate(parts, 1);
    const Handle own = rows.reshape({-1, width}) * std::sqrt(static_cast<double>(width));
    const Handle projected = norm(projection(embeddings).reshape({-1, width}) * projection_scale);
    return ((projected + own) * std::sqrt(0.5)).reshape({call.count, layers, width});
  };
}

/// What a layer adds to its result from its own input.
Layer gated_input(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  const Linear gate(weights["per_layer_input_gate"], config.hidden_size, config.ple_dim);
  const Linear projection(weights["per_layer_projection"], config.ple_dim, config.hidden_size);
  const RMSNorm norm(config, weights["post_per_layer_input_norm"], config.hidden_size);
  return [=, activation = config.hidden_act](const Call& call, const Handle& x) {
    const Handle input = call.layer_inputs.index({Slice{}, Expression(layer)});
    return norm(projection(activate(activation, gate(x)) * input));
  };
}

Layer gemma4_layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights) {
  DecoderConfig own = config;
  if (config.use_double_wide_mlp && config.cache_owner(layer) != layer) own.intermediate_size *= 2;
  const SandwichLayer sandwich(own, layer, weights, {.qk_norm = true, .v_norm = true});
  const Layer gated = config.ple_dim > 0 ? gated_input(config, layer, weights) : nullptr;
  const Tensor scalar = weights.values("layer_scalar", {1});
  return [=](const Call& call, const Handle& x) {
    const Handle y = sandwich(call, x);
    return (gated ? y + gated(call, y) : y) * scalar.at(0);
  };
}

[[maybe_unused]] const Family& gemma4 =
    add_family({.model_type = "gemma4_text",
                .name = "Gemma4",
                .defaults = R"({"eos_token_id": 1, "num_key_value_heads": 4, "head_dim": 256,
                                "max_position_embeddings": 131072, "sliding_window": 512,
                                "tie_word_embeddings": true, "hidden_size_per_layer_input": 256,
                                "vocab_size_per_layer_input": 262144,
                                "rope_parameters": {"full_attention": {"rope_type": "proportional",
                                    "partial_rotary_factor": 0.25, "rope_theta": 1e6}}})",
                .read = read_gemma4,
                .make_layer = gemma4_layer,
                .scales_embedding = true,
                .make_layer_inputs = gemma4_layer_inputs});

}  // namespace
}  // namespace ironsand::lm
