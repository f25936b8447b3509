#include "ironsand/lm/config.hpp"

#include <unistd.h>

#include <cmath>

#include "lm/files.hpp"

namespace ironsand::lm {
namespace {

constexpr std::int64_t max_layers = 1 << 12, max_heads = 1 << 12;
constexpr std::int64_t max_extent = 1 << 24;
constexpr std::int64_t max_head_size = 512;

/// An object of settings, in which null is "not given".
struct Settings {
  const File& file;
  Json values;

  bool has(const char* key) const { return values.contains(key) && !values[key].is_null(); }

  template <class T>
  T get(const char* key, const std::optional<T>& fallback = {}) const {
    if (!has(key)) {
      if (!fallback) file.refuse("it has no {}", key);
      return *fallback;
    }
    const Json& value = values[key];
    const auto require = [&](bool is_right, const char* sort) {
      if (!is_right) file.refuse("{} must be {}", key, sort);
    };
    if constexpr (std::is_same_v<T, bool>) require(value.is_boolean(), "true or false");
    if constexpr (std::is_same_v<T, double>) require(value.is_number(), "a number");
    if constexpr (std::is_same_v<T, std::int64_t>) require(value.is_number_integer(), "an integer");
    if constexpr (std::is_same_v<T, std::string>) require(value.is_string(), "a string");
    return value.get<T>();
  }

  [[noreturn]] void not_built(const std::string& what) const {
    fail(Kind::unsupported, file.where, "{}: {} is not built", file.path.string(), what);
  }
};

void require_llama(const Settings& model) {
  if (const auto type = model.get<std::string>("model_type", "llama"); type != "llama") {
    model.not_built(fmt::format("the architecture {}, unlike \"llama\",", quoted_name(type)));
  }
  for (const char* option : {"attention_bias", "mlp_bias", "rope_interleaved"}) {
    if (model.get<bool>(option, false)) model.not_built(option);
  }
  for (const char* option : {"quantization_config", "sliding_window"}) {
    if (model.has(option)) model.not_built(option);
  }
  if (model.get<double>("partial_rotary_factor", 1) != 1) model.not_built("partial_rotary_factor");
}

void read_rope(const Settings& model, DecoderConfig& config) {
  config.rope_theta = model.get<double>("rope_theta", config.rope_theta);
  const char* key = model.has("rope_parameters") ? "rope_parameters" : "rope_scaling";
  if (!model.has(key)) return;
  const Settings rope{model.file, model.values[key]};
  if (!rope.values.is_object()) model.file.refuse("{} must be an object", key);
  config.rope_theta = rope.get<double>("rope_theta", config.rope_theta);
  const auto type = rope.get<std::string>("rope_type", rope.get<std::string>("type", "default"));
  if (type == "default") return;
  if (type != "llama3") model.not_built("the RoPE scaling " + quoted_name(type));
  config.rope_scaling = {rope.get<double>("factor"), rope.get<double>("low_freq_factor"),
                         rope.get<double>("high_freq_factor"),
                         rope.get<std::int64_t>("original_max_position_embeddings")};
}

void read_end_tokens(const Settings& settings, DecoderConfig& config) {
  if (!settings.has("eos_token_id")) return;
  const Json& given = settings.values["eos_token_id"];
  for (const Json& id : given.is_array() ? given : Json::array({given})) {
    if (!id.is_number_unsigned() || id.get<std::uint64_t>() > max_extent) {
      settings.file.refuse("eos_token_id must be a token id, or a list of them");
    }
    if (std::ranges::count(config.eos, id.get<std::int32_t>()) == 0) config.eos.push_back(id);
  }
}

}  // namespace

DecoderConfig DecoderConfig::read(const std::filesystem::path& path, Location where) {
  const File file{path, where};
  const Settings model{file, file.json()};
  require_llama(model);
  const auto heads = model.get<std::int64_t>("num_attention_heads");
  DecoderConfig config{
      .vocab_size = model.get<std::int64_t>("vocab_size"),
      .hidden_size = model.get<std::int64_t>("hidden_size"),
      .num_hidden_layers = model.get<std::int64_t>("num_hidden_layers"),
      .num_attention_heads = heads,
      .num_key_value_heads = model.get<std::int64_t>("num_key_value_heads", heads),
      .intermediate_size = model.get<std::int64_t>("intermediate_size"),
      .max_seq_len = std::min(model.get<std::int64_t>("max_position_embeddings", 2048), max_extent),
      .hidden_act = model.get<std::string>("hidden_act", "silu"),
      .tie_word_embeddings = model.get<bool>("tie_word_embeddings", false),
      .eps = model.get<double>("rms_norm_eps", 1e-6)};
  if (model.has("head_dim")) config.head_dim = model.get<std::int64_t>("head_dim");
  read_rope(model, config);
  read_end_tokens(model, config);
  std::error_code unknown;
  if (const File extra{path.parent_path() / "generation_config.json", where};
      exists(extra.path, unknown)) {
    read_end_tokens({extra, extra.json()}, config);
  }
  try {
    config.validate(where);
  } catch (const Error& error) {
    fail(error.kind(), where, "{}: {}", path.string(), error.diagnostic().message);
  }
  const std::int64_t memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  while (config.max_seq_len > 1 && config.cache_bytes() > memory / 2) config.max_seq_len /= 2;
  return config;
}

void DecoderConfig::validate(Location where) const {
  const auto require_size = [&](const char* name, std::int64_t size, std::int64_t most) {
    if (size < 1 || size > most) reject(where, "{} must be from 1 to {}, not {}", name, most, size);
  };
  require_size("vocab_size", vocab_size, max_extent);
  require_size("hidden_size", hidden_size, max_extent);
  require_size("num_hidden_layers", num_hidden_layers, max_layers);
  require_size("num_attention_heads", num_attention_heads, max_heads);
  require_size("num_key_value_heads", num_key_value_heads, num_attention_heads);
  require_size("head_dim", head_size(), max_head_size);
  require_size("intermediate_size", intermediate_size, max_extent);
  require_size("max_seq_len", max_seq_len, max_extent);
  require_size("prefill_chunk", prefill_chunk, max_extent);
  if (num_attention_heads % num_key_value_heads != 0) {
    reject(where, "num_key_value_heads must divide num_attention_heads");
  }
  const auto is_positive = [](double value) { return std::isfinite(value) && value > 0; };
  if (!is_positive(rope_theta) || !is_positive(eps)) {
    reject(where, "rope_theta and the epsilon of the norms must be positive");
  }
  if (rope_scaling &&
      !(is_positive(rope_scaling->factor) &&
        is_positive(rope_scaling->high_freq_factor - rope_scaling->low_freq_factor))) {
    reject(where, "RoPE scaling needs a positive factor, and low_freq_factor below the high one");
  }
  if (head_size() % 32 != 0) {
    fail(Kind::unsupported, where, "a head_dim of {}, not a multiple of 32, is not built",
         head_size());
  }
  if (hidden_act != "silu") {
    fail(Kind::unsupported, where, "the hidden_act {} is not built", quoted_name(hidden_act));
  }
}

std::int64_t DecoderConfig::cache_bytes() const {
  return 2 * num_hidden_layers * max_seq_len * num_key_value_heads * head_size() *
         size_of(DType::bf16);
}

}  // namespace ironsand::lm
