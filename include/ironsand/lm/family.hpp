#pragma once

/// @file
/// Adds a new architecture of decoder models. It also has the functions that read the parts of a
/// `config.json` which several architectures share.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/lm/blocks.hpp"
#include "ironsand/lm/settings.hpp"

namespace ironsand::lm {

/// An architecture of decoders, described by how its `config.json` is read and what one of its
/// layers does.
struct Family {
  /// The value of `model_type` in a `config.json` that selects this family.
  std::string model_type;
  /// What its graph is called in messages and reports.
  std::string name;
  /// A JSON object of the values that `transformers` gives the keys that a file leaves out.
  std::string defaults = "{}";
  /// Reads the family's own settings into `config`, which already has the sizes that all families
  /// share. It is required.
  std::function<void(const Settings& model, DecoderConfig& config)> read;
  /// Makes the layer with a given number from the weights under "model.layers.N". It is required.
  std::function<Layer(const DecoderConfig& config, std::int64_t layer, const Weights& weights)>
      make_layer;
  /// What is added to the stored weight of each norm. It is 1 for Gemma 3.
  double norm_offset = 0;
  /// Multiplies the embeddings by the square root of `hidden_size` too.
  bool scales_embedding = false;
  /// If it is given, makes the function that computes `Call::layer_inputs` from the embeddings. It
  /// gets the weights under "model".
  std::function<Layer(const DecoderConfig& config, const Weights& model)> make_layer_inputs = {};
  /// Translates the names in a checkpoint into those that the blocks ask for, as `renamed` does.
  std::map<std::string, std::string> renames = {};
};

/// Registers a family, so that configs can name it. It can be called at namespace scope, as in
/// `const auto& mine = add_family({...});`. Throws if the `model_type` is taken, or if `read` or
/// `make_layer` is missing.
const Family& add_family(Family family, Location where = {});
/// Returns the family that is registered for `model_type`. If there is none, it throws
/// `[unsupported]` and lists the known types.
const Family& family_of(std::string_view model_type, Location where = {});

/// Returns the JSON object that describes RoPE: `rope_scaling` if that has any keys, and otherwise
/// `rope_parameters`.
Settings rope_settings(const Settings& model);
/// Reads RoPE's base and its scaling from the object `rope` into `config`. Throws `[unsupported]`
/// for a scaling other than `default`, `linear`, `llama3` or `longrope`.
void read_rope(const Settings& model, const Settings& rope, DecoderConfig& config);
/// Reads `sliding_window` into `config`, with the layers that have it. The file's `layer_types`
/// says which those are, or else `slides` is asked for each layer.
void read_windows(const Settings& model, DecoderConfig& config,
                  const std::function<bool(std::int64_t layer)>& slides);
/// Reads into `config` which layers are recurrent. They are those to which `layer_types` gives one
/// of `types`, or without that list those for which `recurs` is true. The other layers must attend
/// to everything.
void read_recurrent_layers(const Settings& model, DecoderConfig& config,
                           const std::vector<std::string>& types,
                           const std::function<bool(std::int64_t layer)>& recurs);

}  // namespace ironsand::lm
