#pragma once

// One call of a decoder: which positions it runs, and the steps with which it begins and ends.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <variant>

#include "ironsand/graph/recording.hpp"
#include "ironsand/graph/step.hpp"
#include "ironsand/lm/config.hpp"

namespace ironsand::lm {

using NamedHandles = std::map<std::string, Handle, std::less<>>;

/// The ids of a chunk of a prompt, or the one token of a decode step.
using TokenIds = std::variant<Handle, Expression>;

/// Records a copy of the rows of `table` that `ids` name. One token gives a matrix of one row.
Handle lookup(const Handle& table, const TokenIds& ids, Location where = {});

/// What the layers share while one call of a decoder is recorded.
struct Call {
  /// With `ids`, it runs the first `rows` of them from `start` up to `position`. With an empty
  /// handle, it runs `token` at `position`.
  static Call of(const Handle& ids, const Expression& token, const Expression& position,
                 const Expression& start, const Expression& rows);

  /// The rows that this call runs, of a table that has a row for each position.
  Handle current(const Handle& table) const;
  /// The row of `x` for the last position, as a matrix of one row.
  Handle last_row(const Handle& x) const;

  /// It runs a chunk of a prompt, and not one token.
  bool is_prompt = false;
  /// The rows of each activation. A prompt uses the first `rows` of them.
  std::int64_t count = 1;
  /// The positions of the first row and of the last that is used.
  Expression start = {}, position = {}, rows = {};
  TokenIds ids = {};
  /// The current rows' RoPE angles: for the layers that attend to everything, and for the others.
  Handle angles = {}, sliding_angles = {};
  /// What the family's `make_layer_inputs` computes from the embeddings, if it has one.
  Handle layer_inputs = {};
};

/// The states "draws", which the `Sample` operator reads, and "tokens", which it writes. Each has a
/// row for each position.
NamedHandles sampling_states(const DecoderConfig& config, Location where = {});

/// Records the draw of a token. A decoder's body returns the result, which has the logits and
/// carries that token and the next position.
Returned draw(const Call& call, const Handle& logits, const NamedHandles& states);

}  // namespace ironsand::lm
