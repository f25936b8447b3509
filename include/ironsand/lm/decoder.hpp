#pragma once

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

/// The name and shape of each weight that a model of this config has.
std::map<std::string, Shape> weight_shapes(const DecoderConfig& config, Location where = {});

/// Seeded weights of the right names and shapes, scaled so that activations stay near one.
NamedTensors random_weights(const DecoderConfig& config, std::uint64_t seed, Location where = {});

/// Hears how many weights have been quantised so far, and how many there are.
using Progress = std::function<void(std::int64_t done, std::int64_t total)>;

/// The weights and states of a model of the config's family, and the steps that use them. Copies
/// share both.
class Decoder {
 public:
  /// Weights that are not bf16 are converted. One error lists all that are missing or of the wrong
  /// shape. Extra ones draw a warning.
  Decoder(DecoderConfig config, NamedHandles weights, Location where = {},
          const Progress& progress = {});
  Decoder(DecoderConfig config, const NamedTensors& weights, Location where = {},
          const Progress& progress = {});

  const DecoderConfig& config() const { return config_; }
  /// The `sampling_states`, "keys.N" and "values.N" for each layer that has a cache, and the
  /// recurrent states under the names of their blocks.
  const NamedHandles& states() const { return states_; }
  /// Whether any block has a recurrent state.
  bool is_recurrent() const { return is_recurrent_; }

  /// In a graph's body: runs `token` at `position` or, given `ids`, the first `rows` of them from
  /// `start` up to `position`. Returns the last position's logits, and carries the token drawn from
  /// them and `position + 1`.
  Returned record(const Handle& ids, const Expression& token, const Expression& position,
                  const Expression& start, const Expression& rows) const;

  // The parts of `record`, in their order.

  /// The embeddings of `ids`, scaled as the family scales them.
  Handle embed(const TokenIds& ids) const;
  /// Fills in what all layers read of `call`.
  void prepare(Call& call, const Handle& embeddings) const;
  const std::vector<Layer>& layers() const;
  /// The logits for one row of the last layer's result.
  Handle head(const Handle& x) const;

  /// A graph of `record`. With no input it is a decode step.
  Graph graph(Location where = {}) const;
  /// The inputs of its version for a chunk of a prompt.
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
