#pragma once

/// @file
/// Builds the graph of a whole decoder model from its config and its weights.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ironsand/graph/graph.hpp"
#include "ironsand/lm/blocks.hpp"
#include "ironsand/lm/checkpoint.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

namespace detail {
struct DecoderBlocks;
}

/// Returns the name and shape of each weight that a model of this config needs.
std::map<std::string, Shape> weight_shapes(const DecoderConfig& config, Location where = {});

/// Makes weights of the right names and shapes from a seed, for tests. They are scaled so that
/// activations stay near one.
NamedTensors random_weights(const DecoderConfig& config, std::uint64_t seed, Location where = {});

/// A callback for a progress bar. It is told how many weights have been quantised so far, and how
/// many there are.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// The weights and states of one model, and the steps that use them. The config's family decides
/// what a layer does. Copies share the weights and the states.
class Decoder {
 public:
  /// Builds the model's blocks from `weights`, and converts any that are not bf16. One error lists
  /// all the weights that are missing or have the wrong shape. Extra ones draw a warning.
  Decoder(DecoderConfig config, NamedHandles weights, Location where = {},
          const Progress& progress = {});
  /// Does the same from plain tensors, such as those of a `Checkpoint`.
  Decoder(DecoderConfig config, const NamedTensors& weights, Location where = {},
          const Progress& progress = {});

  /// Returns the sizes and settings that the model was built with.
  const DecoderConfig& config() const { return config_; }
  /// Returns the states by name: those of `sampling_states`, "keys.N" and "values.N" for each layer
  /// that has a cache, and the recurrent states under the names of their blocks.
  const NamedHandles& states() const { return states_; }
  /// Returns whether any block has a state that each position overwrites.
  bool is_recurrent() const { return is_recurrent_; }

  /// In a graph's body, records the whole model. It runs `token` at `position` or, given `ids`, the
  /// first `rows` of them from `start` up to `position`. The result outputs the last position's
  /// logits, and carries the token drawn from them and `position + 1`.
  Returned record(const Handle& ids, const Expression& token, const Expression& position,
                  const Expression& start, const Expression& rows) const;

  // The next four are the parts of `record`, in its order, for a body that changes one of them.

  /// Records the lookup of the embeddings of `ids`, scaled as the family scales them.
  Handle embed(const TokenIds& ids) const;
  /// Records what all the layers share, and stores it in `call`: the RoPE angles and any
  /// `layer_inputs`.
  void prepare(Call& call, const Handle& embeddings) const;
  /// Returns the functions that record each layer, from first to last.
  const std::vector<Layer>& layers() const;
  /// Records the last norm and the projection to logits, for one row of the last layer's result.
  Handle head(const Handle& x) const;

  /// Returns a graph whose body is `record`. Compiled with no inputs it is a decode step, and with
  /// `prompt_types()` it runs a chunk of a prompt.
  Graph graph(Location where = {}) const;
  /// Returns the input types with which to compile the graph for a chunk of a prompt.
  InputTypes prompt_types() const;

 private:
  DecoderConfig config_;
  std::shared_ptr<const detail::DecoderBlocks> blocks_;
  NamedHandles states_;
  bool is_recurrent_ = false;
  Handle angles_;
  /// Empty unless the sliding layers have angles of their own.
  Handle sliding_angles_;
};

}  // namespace ironsand::lm
