#pragma once

// Blocks that carry a state of fixed size from each position to the next, in place of a cache.

#include <cstdint>

#include "ironsand/lm/blocks.hpp"

namespace ironsand::lm {

/// A recurrent state, kept for the end of each chunk so that a changed prompt can start again from
/// there. Slot 0 is never written, and stands for the time before the first token. Slot `k` has the
/// state after the last position below `k * chunk` that has run.
struct Checkpoints {
  /// The type of the slots, for a state of the type `one`.
  static Type type_of(const Type& one, std::int64_t max_seq_len, std::int64_t chunk,
                      Location where = {});
  /// Makes them as the state `name` of a decoder.
  static Checkpoints of(const DecoderConfig& config, const Weights& weights, std::string_view name,
                        const Type& one);

  /// A view of the state before the call's first position.
  Handle before(const Call& call) const { return slots[(call.start - 1) / chunk + 1]; }
  /// A view of where the state after its last position goes. A session ends each call within the
  /// chunk that it starts in.
  Handle after(const Call& call) const { return slots[call.position / chunk + 1]; }

  Handle slots;
  std::int64_t chunk = 1;
};

/// Convolves each channel with its own `conv_kernel` latest values. Its weight is stored as
/// (channels, 1, conv_kernel), and has a bias if the config has `conv_bias`.
class CausalConv1d {
 public:
  CausalConv1d(const DecoderConfig& config, const Weights& weights, std::int64_t channels);

  Handle operator()(const Call& call, const Handle& x) const;

 private:
  Handle taps_, bias_;
  Checkpoints history_;
};

/// The Mamba2 mixer, of the config's `mamba_` sizes.
class Mamba2 {
 public:
  Mamba2(const DecoderConfig& config, const Weights& weights);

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
