#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/lm/blocks.hpp"
#include "ironsand/lm/settings.hpp"

namespace ironsand::lm {

/// An architecture of decoders: what sets its `config.json` and its layers apart from the others'.
struct Family {
  /// As `config.json` has it.
  std::string model_type;
  /// The name of its graph.
  std::string name;
  /// A JSON object of the values that `transformers` gives the keys that a file leaves out.
  std::string defaults = "{}";
  /// Reads its own settings, once the sizes that all families have are in `config`.
  std::function<void(const Settings& model, DecoderConfig& config)> read;
  /// Makes one layer from the weights under "model.layers.N".
  std::function<Layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights)>
      make_layer;
  /// What is added to the stored weight of each norm.
  double norm_offset = 0;
  /// The embedding is also multiplied by the root of `hidden_size`.
  bool scales_embedding = false;
  /// Makes, from the weights under "model", what computes `Call::layer_inputs` from the embeddings.
  std::function<Layer(const DecoderConfig& config, const Weights& model)> make_layer_inputs = {};
  /// From a run of the dotted parts of a stored name, to what the blocks call it.
  std::map<std::string, std::string> renames = {};
};

/// Lets configs name the family. At namespace scope: `const auto& mine = add_family({...});`.
const Family& add_family(Family family, Location where = {});
/// Throws `[unsupported]`, with the types that there are, if there is none.
const Family& family_of(std::string_view model_type, Location where = {});

// For a family's `read`.

/// The object that describes RoPE: `rope_scaling`, or else `rope_parameters`.
Settings rope_settings(const Settings& model);
/// Reads RoPE's base and its plain, `linear`, `llama3` or `longrope` scaling from that object.
void read_rope(const Settings& model, const Settings& rope, DecoderConfig& config);
/// Reads `sliding_window`, and which layers have it: by `layer_types`, or else by `slides`.
void read_windows(const Settings& model, DecoderConfig& config,
                  const std::function<bool(std::int64_t layer)>& slides);
/// Reads which layers are recurrent: those that `layer_types` gives one of `types`, or else by
/// `recurs`. The others must attend to everything.
void read_recurrent_layers(const Settings& model, DecoderConfig& config,
                           const std::vector<std::string>& types,
                           const std::function<bool(std::int64_t layer)>& recurs);

}  // namespace ironsand::lm
