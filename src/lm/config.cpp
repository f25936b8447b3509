#include "ironsand/lm/config.hpp"

#include <algorithm>
#include <cmath>

#include "ironsand/lm/family.hpp"
#include "lm/files.hpp"
#include "os/memory.hpp"

namespace ironsand::lm {
namespace {

constexpr std::int64_t max_layers = 1 << 12, max_heads = 1 << 12;
constexpr std::int64_t max_extent = 1 << 24;
constexpr std::int64_t max_head_size = 512;

/// Runs `action`, and puts the file's name before any error.
template <class Action>
decltype(auto) blaming_file(const std::filesystem::path& path, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.kind(), error.diagnostic().where, "{}: {}", path.string(),
         error.diagnostic().message);
  }
}

std::vector<std::int32_t> end_tokens(const Settings& settings) {
  const char* key = "eos_token_id";
  if (!settings.has(key)) return {};
  std::vector<std::int32_t> ids;
  for (const std::int64_t id : settings.has_list(key)
                                   ? settings.list<std::int64_t>(key)
                                   : std::vector{settings.get<std::int64_t>(key)}) {
    if (id < 0 || id > max_extent) {
      settings.refuse("eos_token_id must be a token id, or a list of them");
    }
    ids.push_back(static_cast<std::int32_t>(id));
  }
  return ids;
}

bool is_positive(double value) { return std::isfinite(value) && value > 0; }

void require_size(const char* name, std::int64_t size, std::int64_t most, Location where) {
  if (size < 1 || size > most) reject(where, "{} must be from 1 to {}, not {}", name, most, size);
}

void validate_rope(const DecoderConfig& config, Location where) {
  const std::int64_t turned = config.rotary_size();
  require_size("rotary_dim", turned, config.head_size(), where);
  if (turned % 32 != 0) {
    fail(Kind::unsupported, where, "RoPE on {} columns, not a multiple of 32, is not built",
         turned);
  }
  if (const auto& scaling = config.rope_scaling;
      scaling && !(is_positive(scaling->factor) &&
                   is_positive(scaling->high_freq_factor - scaling->low_freq_factor))) {
    reject(where, "RoPE scaling needs a positive factor, and low_freq_factor below the high one");
  }
  const std::vector<double>& factors = config.rope_factors;
  if (!factors.empty() &&
      (std::ssize(factors) != turned / 2 || !std::ranges::all_of(factors, is_positive))) {
    reject(where, "RoPE needs a positive factor for each of its {} pairs of columns", turned / 2);
  }
  if (config.rope_context && config.max_seq_len > *config.rope_context) {
    fail(Kind::unsupported, where, "LongRoPE past its original context of {} is not built",
         *config.rope_context);
  }
}

void validate_layers(const DecoderConfig& config, Location where) {
  for (const auto* layers : {&config.sliding_layers, &config.layers_without_rope}) {
    for (const std::int64_t layer : *layers) {
      if (layer >= 0 && layer < config.num_hidden_layers) continue;
      reject(where, "{} names layer {}, and the model has {}",
             layers == &config.sliding_layers ? "sliding_layers" : "layers_without_rope", layer,
             config.num_hidden_layers);
    }
  }
  if (config.sliding_layers.empty() == config.sliding_window.has_value()) {
    reject(where, "give both sliding_window and sliding_layers, or neither");
  }
  require_size("sliding_window", config.sliding_window.value_or(1), max_elements, where);
  constexpr std::string_view activations[] = {"silu", "swish", "gelu", "gelu_pytorch_tanh",
                                              "gelu_new"};
  if (std::ranges::count(activations, config.hidden_act) == 0) {
    fail(Kind::unsupported, where, "the hidden_act {} is not built",
         quoted_name(config.hidden_act));
  }
}

}  // namespace

DecoderConfig DecoderConfig::read(const std::filesystem::path& path, Location where) {
  const Settings stated(path, where);
  const auto type = stated.get<std::string>("model_type", "llama");
  const Family& family = *blaming_file(path, [&] { return &family_of(type, where); });
  const Settings model = stated.over(family.defaults);
  model.forbid({"quantization_config"});
  const auto heads = model.get<std::int64_t>("num_attention_heads");
  DecoderConfig config{
      .vocab_size = model.get<std::int64_t>("vocab_size"),
      .hidden_size = model.get<std::int64_t>("hidden_size"),
      .num_hidden_layers = model.get<std::int64_t>("num_hidden_layers"),
      .num_attention_heads = heads,
      .num_key_value_heads = model.get<std::int64_t>("num_key_value_heads", heads),
      .head_dim = model.find<std::int64_t>("head_dim"),
      .intermediate_size = model.get<std::int64_t>("intermediate_size"),
      .max_seq_len = std::min(model.get<std::int64_t>("max_position_embeddings", 2048), max_extent),
      .hidden_act = model.get<std::string>("hidden_act", "silu"),
      .tie_word_embeddings = model.get<bool>("tie_word_embeddings", false),
      .eps = model.get<double>("rms_norm_eps", 1e-6),
      .model_type = type};
  // The family may divide by the sizes and loop over them, so they are checked before it reads.
  blaming_file(path, [&] { config.validate(where); });
  family.read(model, config);
  blaming_file(path, [&] { config.validate(where); });

  std::error_code unknown;
  const std::filesystem::path generation = path.parent_path() / "generation_config.json";
  config.eos = end_tokens(exists(generation, unknown) ? Settings(generation, where) : model);
  const std::int64_t memory = os::physical_memory_bytes();
  while (config.max_seq_len > 1 && config.cache_bytes() > memory / 2) config.max_seq_len /= 2;
  return config;
}

void DecoderConfig::validate(Location where) const {
  family_of(model_type, where);
  if (quantize && *quantize != "q4") {
    reject(where, "quantize must be \"q4\", not {}", quoted_name(*quantize));
  }
  require_size("vocab_size", vocab_size, max_extent, where);
  require_size("hidden_size", hidden_size, max_extent, where);
  require_size("num_hidden_layers", num_hidden_layers, max_layers, where);
  require_size("num_attention_heads", num_attention_heads, max_heads, where);
  require_size("num_key_value_heads", num_key_value_heads, num_attention_heads, where);
  require_size("head_dim", head_size(), max_head_size, where);
  require_size("intermediate_size", intermediate_size, max_extent, where);
  require_size("max_seq_len", max_seq_len, max_extent, where);
  require_size("prefill_chunk", prefill_chunk, max_extent, where);
  if (num_attention_heads % num_key_value_heads != 0) {
    reject(where, "num_key_value_heads must divide num_attention_heads");
  }
  const std::pair<const char*, double> factors[] = {
      {"rope_theta", rope_theta},
      {"the epsilon of the norms", eps},
      {"the scale of attention", attention_multiplier.value_or(1)},
      {"embedding_multiplier", embedding_multiplier},
      {"residual_multiplier", residual_multiplier},
      {"logits_scaling", logits_scaling},
      {"rope_amplitude", rope_amplitude},
      {"rope_local_base_freq", rope_local_base_freq.value_or(1)}};
  for (const auto& [name, value] : factors) {
    if (!is_positive(value)) reject(where, "{} must be positive, not {}", name, value);
  }
  if (head_size() % 32 != 0) {
    fail(Kind::unsupported, where, "a head_dim of {}, not a multiple of 32, is not built",
         head_size());
  }
  validate_rope(*this, where);
  validate_layers(*this, where);
}

std::int64_t DecoderConfig::cache_bytes() const {
  return 2 * num_hidden_layers * max_seq_len * num_key_value_heads * head_size() *
         size_of(DType::bf16);
}

}  // namespace ironsand::lm
