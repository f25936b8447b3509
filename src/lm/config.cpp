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
constexpr std::int64_t max_head_size = 512, max_taps = 64;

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
  if (config.rotary_dim) require_size("rotary_dim", turned, config.head_size(), where);
  if (const auto pairs = config.turning_pairs; pairs && (*pairs < 0 || *pairs > turned / 2)) {
    reject(where, "turning_pairs must be from 0 to {}, not {}", turned / 2, *pairs);
  }
  if (config.global_head_dim && config.sliding_window && !config.rope_local_base_freq) {
    reject(where, "with a global_head_dim, the sliding layers need rope_local_base_freq");
  }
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
  const std::pair<const char*, const std::vector<std::int64_t>*> lists[] = {
      {"sliding_layers", &config.sliding_layers},
      {"layers_without_rope", &config.layers_without_rope},
      {"recurrent_layers", &config.recurrent_layers}};
  for (const auto& [name, layers] : lists) {
    for (const std::int64_t layer : *layers) {
      if (layer >= 0 && layer < config.num_hidden_layers) continue;
      reject(where, "{} names layer {}, and the model has {}", name, layer,
             config.num_hidden_layers);
    }
  }
  if (config.sliding_layers.empty() == config.sliding_window.has_value()) {
    reject(where, "give both sliding_window and sliding_layers, or neither");
  }
  require_size("sliding_window", config.sliding_window.value_or(1), max_elements, where);
  require_activation(config.hidden_act, where);
  if (config.ple_dim != 0) require_size("ple_dim", config.ple_dim, max_heads, where);
  if (const std::int64_t shared = config.num_kv_shared_layers; shared != 0) {
    require_size("num_kv_shared_layers", shared, config.num_hidden_layers - 1, where);
    for (std::int64_t i = 1; i <= shared; ++i)
      config.cache_owner(config.num_hidden_layers - i, where);
  }
}

void validate_recurrence(const DecoderConfig& config, Location where) {
  if (config.conv_kernel < 2 || config.conv_kernel > max_taps) {
    reject(where, "a convolution has 2 to {} taps, not {}", max_taps, config.conv_kernel);
  }
  if (config.mamba_n_heads == 0) return;
  require_size("mamba_n_heads", config.mamba_n_heads, max_heads, where);
  require_size("mamba_d_head", config.mamba_d_head, max_head_size, where);
  require_size("mamba_d_state", config.mamba_d_state, max_head_size, where);
  require_size("mamba_n_groups", config.mamba_n_groups, config.mamba_n_heads, where);
  if (config.mamba_n_heads % config.mamba_n_groups != 0) {
    reject(where, "mamba_n_groups must divide mamba_n_heads");
  }
}

/// A model that also takes images or sound keeps the settings of its decoder in `text_config`.
Settings decoder_settings(const Settings& stated, Location where) {
  const Settings text = stated.object("text_config");
  const auto whole = stated.get<std::string>("model_type", "llama");
  const Settings& own = text.find<std::string>("model_type") == whole + "_text" ? text : stated;
  const auto type = own.get<std::string>("model_type", "llama");
  return own.over(blaming_file(stated.path(), [&] { return family_of(type, where).defaults; }));
}

}  // namespace

std::vector<std::int32_t> read_end_tokens(const std::filesystem::path& path, const Settings& model,
                                          Location where) {
  std::error_code unknown;
  const std::filesystem::path generation = path.parent_path() / "generation_config.json";
  return end_tokens(exists(generation, unknown) ? Settings(generation, where) : model);
}

DecoderConfig DecoderConfig::read(const std::filesystem::path& path, Location where) {
  const Settings stated(path, where);
  DecoderConfig config = of(stated, where);
  config.eos = read_end_tokens(
      path, stated.has("eos_token_id") ? stated : decoder_settings(stated, where), where);
  config.fit_context();
  return config;
}

DecoderConfig DecoderConfig::of(const Settings& stated, Location where) {
  const std::filesystem::path& path = stated.path();
  const Settings model = decoder_settings(stated, where);
  stated.forbid({"quantization_config"});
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
      .model_type = model.get<std::string>("model_type", "llama")};
  // The family may divide by the sizes and loop over them, so they are checked before it reads.
  blaming_file(path, [&] { config.validate(where); });
  family_of(config.model_type, where).read(model, config);
  blaming_file(path, [&] { config.validate(where); });
  config.eos = end_tokens(stated.has("eos_token_id") ? stated : model);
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
  require_size("global_head_dim", global_head_dim.value_or(1), max_head_size, where);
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
      {"final_logit_softcapping", final_logit_softcapping.value_or(1)},
      {"rope_local_base_freq", rope_local_base_freq.value_or(1)}};
  for (const auto& [name, value] : factors) {
    if (!is_positive(value)) reject(where, "{} must be positive, not {}", name, value);
  }
  for (const std::int64_t size : {head_size(), global_head_dim.value_or(32)}) {
    if (size % 32 == 0) continue;
    fail(Kind::unsupported, where, "a head_dim of {}, not a multiple of 32, is not built", size);
  }
  validate_rope(*this, where);
  validate_layers(*this, where);
  validate_recurrence(*this, where);
}

bool DecoderConfig::slides(std::int64_t layer) const {
  return std::ranges::count(sliding_layers, layer) > 0;
}

bool DecoderConfig::is_recurrent(std::int64_t layer) const {
  return std::ranges::count(recurrent_layers, layer) > 0;
}

std::int64_t DecoderConfig::cache_owner(std::int64_t layer, Location where) const {
  const std::int64_t first_shared = num_hidden_layers - num_kv_shared_layers;
  if (layer < first_shared) return layer;
  const bool is_sliding = slides(layer);
  for (std::int64_t owner = first_shared - 1; owner >= 0; --owner) {
    if (slides(owner) == is_sliding && !is_recurrent(owner)) return owner;
  }
  reject(where, "layer {} shares a cache, but no layer of its type comes before the shared ones",
         layer);
}

std::int64_t DecoderConfig::cache_bytes() const {
  const std::int64_t channels = mamba_n_heads > 0 ? mamba_channels() : hidden_size;
  const std::int64_t recurrent_state =
      (conv_kernel - 1) * channels * size_of(DType::bf16) +
      mamba_n_heads * mamba_d_head * mamba_d_state * size_of(DType::f32);
  // The sum is a float, since the largest sizes that a config may have overflow an integer.
  double bytes = 0;
  for (std::int64_t layer = 0; layer < num_hidden_layers - num_kv_shared_layers; ++layer) {
    const std::int64_t row = 2 * num_key_value_heads * head_size_of(layer) * size_of(DType::bf16);
    bytes += static_cast<double>(
        is_recurrent(layer) ? (table_rows() / chunk() + 1) * recurrent_state : max_seq_len * row);
  }
  return static_cast<std::int64_t>(std::min(bytes, 0x1p62));
}

void DecoderConfig::fit_context() {
  const std::int64_t memory = os::physical_memory_bytes();
  while (max_seq_len > 1 && cache_bytes() > memory / 2) max_seq_len /= 2;
}

}  // namespace ironsand::lm
