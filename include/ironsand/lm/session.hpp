#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ironsand/lm/decoder.hpp"
#include "ironsand/lm/sampler.hpp"

namespace ironsand::lm {

using Tokens = std::vector<std::int32_t>;

/// What a session must know of a graph that has the parameters of `Decoder::graph`.
struct SessionModel {
  DecoderConfig config;
  /// The one of its `sampling_states`.
  Handle draws;
  /// It has `Checkpoints`, whose chunk is that of the config.
  bool is_recurrent = false;
  /// If it is given, the graph also takes `rope_start`: a chunk's `start`, plus what this returns
  /// for the length of the whole prompt.
  std::function<std::int64_t(std::int64_t length)> rope_offset = {};
};

/// Runs a decoder's two versions, and remembers which tokens its cache holds, so that a call runs
/// only those that follow the ones it shares with the last. A recurrent state cannot
/// be undone, so where there is one, a change runs again from the start of its chunk. Copies are
/// the same session.
class Session {
 public:
  /// `decode` and `prompt` are versions of one graph of `decoder`.
  Session(const Decoder& decoder, CompiledGraph decode, CompiledGraph prompt, Location where = {});
  /// For a graph of any other blocks.
  Session(SessionModel model, CompiledGraph decode, CompiledGraph prompt, Location where = {});

  const DecoderConfig& config() const;
  /// For the token that follows `tokens`.
  Tensor logits(std::span<const std::int32_t> tokens, Location where = {}) const;
  /// The token that follows `tokens`, drawn on the device.
  std::int32_t draw(std::span<const std::int32_t> tokens, Sampler& sampler,
                    Location where = {}) const;
  /// Drops what the cache holds from `position` on. Call it after calling the graph yourself.
  void forget(std::int64_t position = 0) const;
  /// The predicted time of each call that the last `logits` or `draw` made.
  std::vector<Prediction> last_calls() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// How fast a generation has been on the host, and is predicted to be on the device.
struct GenerationStats {
  /// The same two figures for the device. They leave out the host's own work between calls.
  double predicted_ttft() const;
  double predicted_tokens_per_s() const;

  /// The host's seconds to the first token.
  double ttft = 0;
  /// The host's rate for those after the first.
  double tokens_per_s = 0;
  std::int64_t tokens = 0;
  /// The calls that gave the first token, the second and the latest.
  std::vector<Prediction> prompt_calls = {};
  Prediction second_call = {}, latest_call = {};
};

/// The tokens that follow a prompt, one at a time.
class Generation {
 public:
  /// Advances `sampler`, which must outlive it. Throws if the prompt is empty, leaves no room in
  /// the context, or has an id outside the vocabulary.
  Generation(Session session, Tokens prompt, std::int64_t max_tokens, Sampler& sampler,
             Location where = {});

  /// Nothing after an end token, after `max_tokens`, or once the context is full.
  std::optional<std::int32_t> next();
  const GenerationStats& stats() const { return stats_; }

 private:
  Session session_;
  Tokens tokens_;
  std::int64_t left_;
  Sampler* sampler_;
  Location where_;
  GenerationStats stats_;
  double later_seconds_ = 0;
};

}  // namespace ironsand::lm
