#pragma once

/// @file
/// Describes one call of a decoder, which runs either a chunk of a prompt or a single token. It
/// also has the steps with which such a call begins and ends.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

#include "ironsand/graph/recording.hpp"
#include "ironsand/graph/step.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

/// Weights or states of a graph, looked up by their names.
using NamedHandles = std::map<std::string, Handle, std::less<>>;

/// The tokens that a call runs: a tensor of ids for a chunk of a prompt, or a single number for a
/// decode step.
using TokenIds = std::variant<Handle, Expression>;

/// Records a copy of the rows of `table` that `ids` name. One token gives a matrix of one row.
Handle lookup(const Handle& table, const TokenIds& ids, Location where = {});

/// What the layers share while one call of a decoder is recorded.
struct Call {
  /// Describes a call from the parameters of a decoder's body. With `ids`, it runs the first `rows`
  /// of them at the positions from `start` up to `position`. With an empty handle, it runs `token`
  /// at `position`.
  static Call of(const Handle& ids, const Expression& token, const Expression& position,
                 const Expression& start, const Expression& rows);

  /// Given a table with a row for each position, returns a view of the rows that this call runs.
  Handle current(const Handle& table) const;
  /// Returns the row of `x` for the call's last position, as a matrix of one row.
  Handle last_row(const Handle& x) const;

  /// True if the call runs a chunk of a prompt, and false if it runs one token.
  bool is_prompt = false;
  /// How many rows each activation has room for. A prompt uses only the first `rows` of them.
  std::int64_t count = 1;
  /// The position in the context of the call's first token.
  Expression start = {};
  /// The position in the context of the call's last token.
  Expression position = {};
  /// How many tokens the call runs.
  Expression rows = {};
  /// The tokens themselves, as `lookup` takes them.
  TokenIds ids = {};
  /// The RoPE angles of the call's positions, for the layers that attend to everything.
  Handle angles = {};
  /// The RoPE angles of the call's positions, for the layers with a sliding window.
  Handle sliding_angles = {};
  /// What the family's `make_layer_inputs` computes from the embeddings, if it has one.
  Handle layer_inputs = {};
};

/// Makes the two states that sampling needs: "draws", which the `Sample` operator reads, and
/// "tokens", which it writes. Each has a row for each position.
NamedHandles sampling_states(const DecoderConfig& config, Location where = {});

/// Records the draw of a token from `logits`. A decoder's body returns the result, which outputs
/// the logits and carries the new token and the next position into the next call.
Returned draw(const Call& call, const Handle& logits, const NamedHandles& states);

}  // namespace ironsand::lm
