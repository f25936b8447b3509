#include "ironsand/lm/family.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "lm/files.hpp"

namespace ironsand::lm {
namespace {

struct Families {
  std::mutex mutex;
  std::map<std::string, Family, std::less<>> by_type;
};

Families& families() {
  static Families all;
  return all;
}

/// The context that the model was first trained with.
std::int64_t original_context(const Settings& model, const Settings& rope) {
  const char* key = "original_max_position_embeddings";
  const Settings& source = model.has(key) ? model : rope;
  return source.get<std::int64_t>(key, model.get<std::int64_t>("max_position_embeddings", 2048));
}

/// LongRoPE has one set of factors for the original context and one for longer sequences.
void read_long_rope(const Settings& model, const Settings& rope, DecoderConfig& config) {
  const std::int64_t original = original_context(model, rope);
  if (original < 2) model.refuse("original_max_position_embeddings must be at least 2");
  const auto length = static_cast<double>(original);
  const auto factor = rope.get<double>("factor", static_cast<double>(config.max_seq_len) / length);
  const double amplitude = factor > 1 ? std::sqrt(1 + std::log(factor) / std::log(length)) : 1;
  config.rope_amplitude = rope.get<double>("attention_factor", amplitude);
  config.rope_factors = rope.list<double>("short_factor");
  config.rope_context = original;
  config.max_seq_len = std::min(config.max_seq_len, original);
}

/// The layers that `layer_types` gives one of the `wanted` types, or else that `by_default`
/// chooses.
std::vector<std::int64_t> layers_of_type(const Settings& model, const DecoderConfig& config,
                                         const std::vector<std::string>& wanted,
                                         const std::function<bool(std::int64_t)>& by_default) {
  std::vector<std::string> types;
  if (model.has("layer_types")) {
    types = model.list<std::string>("layer_types");
    if (std::ssize(types) != config.num_hidden_layers) {
      model.refuse("layer_types must have an entry for each layer");
    }
  }
  std::vector<std::int64_t> layers;
  for (std::int64_t layer = 0; layer < config.num_hidden_layers; ++layer) {
    if (types.empty() ? by_default(layer) : std::ranges::count(wanted, types[layer]) > 0) {
      layers.push_back(layer);
    } else if (!types.empty() && types[layer] != "full_attention" && types[layer] != "attention") {
      model.not_built("the layer type " + quoted_name(types[layer]));
    }
  }
  return layers;
}

}  // namespace

const Family& add_family(Family family, Location where) {
  if (!family.read || !family.make_layer) reject(where, "a family needs read and make_layer");
  const std::lock_guard guard(families().mutex);
  const std::string type = family.model_type;
  const auto [entry, is_new] = families().by_type.emplace(type, std::move(family));
  if (!is_new) reject(where, "there is already a family of the model_type {}", quoted_name(type));
  return entry->second;
}

const Family& family_of(std::string_view model_type, Location where) {
  const std::lock_guard guard(families().mutex);
  const auto found = families().by_type.find(model_type);
  if (found != families().by_type.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [type, family] : families().by_type) known.push_back(type);
  fail(Kind::unsupported, where, "the architecture {} is not built; the model_type can be {}",
       quoted_name(model_type), fmt::join(known, ", "));
}

Settings rope_settings(const Settings& model) {
  const Settings scaling = model.object("rope_scaling");
  return scaling.is_empty() ? model.object("rope_parameters") : scaling;
}

void read_rope(const Settings& model, const Settings& rope, DecoderConfig& config) {
  config.rope_theta = rope.get<double>("rope_theta", model.get<double>("rope_theta", 10000));
  const char* share_key = "partial_rotary_factor";
  if (!config.rotary_dim && (rope.has(share_key) ? rope : model).get<double>(share_key, 1) != 1) {
    model.not_built(fmt::format("{} in a {} model", share_key, config.model_type));
  }
  const auto type = rope.get<std::string>("rope_type", rope.get<std::string>("type", "default"));
  // Early Phi-3 files have other names for LongRoPE.
  const bool is_long =
      type == "longrope" || ((type == "su" || type == "yarn") && rope.has("short_factor"));
  if (type == "linear") {
    config.rope_factors.assign(config.rotary_size() / 2, rope.get<double>("factor"));
  } else if (type == "llama3") {
    config.rope_scaling = {rope.get<double>("factor"), rope.get<double>("low_freq_factor"),
                           rope.get<double>("high_freq_factor"), original_context(model, rope)};
  } else if (is_long) {
    read_long_rope(model, rope, config);
  } else if (type != "default") {
    model.not_built("the RoPE scaling " + quoted_name(type));
  }
}

void read_windows(const Settings& model, DecoderConfig& config,
                  const std::function<bool(std::int64_t layer)>& slides) {
  config.sliding_layers = layers_of_type(model, config, {"sliding_attention"}, slides);
  if (!config.sliding_layers.empty()) {
    config.sliding_window = model.get<std::int64_t>("sliding_window");
  }
}

void read_recurrent_layers(const Settings& model, DecoderConfig& config,
                           const std::vector<std::string>& types,
                           const std::function<bool(std::int64_t layer)>& recurs) {
  config.recurrent_layers = layers_of_type(model, config, types, recurs);
}

}  // namespace ironsand::lm
