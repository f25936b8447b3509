#pragma once

/// @file
/// Blocks that carry a state of fixed size from each position to the next, in place of a cache.

#include <cstdint>

#include "ironsand/lm/blocks.hpp"

namespace ironsand::lm {

/// A recurrent state, with a copy kept for the end of each chunk so that a changed prompt can start
/// again from there.
///
/// Slot 0 is never written, and stands for the time before the first token. Slot `k` holds the
/// state after the last position below `k * chunk` that has run.
struct Checkpoints {
  /// Returns the type of all the slots together, for a state of the type `one`. Throws unless
  /// `max_seq_len` and `chunk` are positive.
  static Type type_of(const Type& one, std::int64_t max_seq_len, std::int64_t chunk,
                      Location where = {});
  /// Makes the slots for a state of the type `one`, and registers them with the decoder under
  /// `name`.
  static Checkpoints of(const DecoderConfig& config, const Weights& weights, std::string_view name,
                        const Type& one);

  /// Returns a view of the state as it was before the call's first position.
  Handle before(const Call& call) const { return slots[(call.start - 1) / chunk + 1]; }
  /// Returns a view of the slot that takes the state after the call's last position. A session ends
  /// each call within the chunk that it starts in.
  Handle after(const Call& call) const { return slots[call.position / chunk + 1]; }

  /// The graph's state that holds all the copies, along its first axis.
  Handle slots;
  /// How many positions lie between two copies.
  std::int64_t chunk = 1;
};

/// A convolution over time, in which each channel is a weighted sum of its own `conv_kernel` latest
/// values.
class CausalConv1d {
 public:
  /// Takes "weight", of shape `(channels, 1, conv_kernel)`, and "bias" if the config has
  /// `conv_bias`. It also makes the state that remembers the latest inputs.
  CausalConv1d(const DecoderConfig& config, const Weights& weights, std::int64_t channels);

  /// Records the convolution of `x`, which has a row for each position and a column for each
  /// channel.
  Handle operator()(const Call& call, const Handle& x) const;

 private:
  Handle taps_, bias_;
  Checkpoints history_;
};

/// The selective state-space block that hybrid models have in place of attention. Its sizes are the
/// config's `mamba_` fields.
class Mamba2 {
 public:
  /// Takes `in_proj`, `conv1d`, `dt_bias`, `A_log`, `D`, `norm` and `out_proj` from `weights`, and
  /// makes its states.
  Mamba2(const DecoderConfig& config, const Weights& weights);

  /// Records the block on `x`, which has a row for each position, and the update of its states.
  Handle operator()(const Call& call, const Handle& x) const;

 private:
  std::string activation_;
  std::int64_t groups_;
  Linear gate_proj_, xbc_proj_, dt_proj_, out_proj_;
  CausalConv1d conv_;
  RMSNorm norm_;
  /// Each head's bias of the time step, A and D.
  Handle constants_;
  Checkpoints state_;
};

}  // namespace ironsand::lm
