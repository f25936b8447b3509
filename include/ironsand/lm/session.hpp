#pragma once

/// @file
/// Runs a compiled decoder on sequences of tokens, and reuses its cache from one call to the next.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ironsand/lm/decoder.hpp"
#include "ironsand/lm/sampler.hpp"

namespace ironsand::lm {

/// A text as a list of ids from the model's vocabulary.
using Tokens = std::vector<std::int32_t>;

/// What a session must know about a graph that was not made by a `Decoder`. That graph must have
/// the same parameters as `Decoder::graph`.
struct SessionModel {
  /// Gives the vocabulary, the context, the chunk and the end tokens.
  DecoderConfig config;
  /// The graph's state of this name, from `sampling_states`.
  Handle draws;
  /// Whether the graph has `Checkpoints`. Their chunk must be that of the config.
  bool is_recurrent = false;
  /// If it is given, the graph also takes the value `rope_start`. That is a chunk's `start`, plus
  /// what this function returns for the length of the whole prompt.
  std::function<std::int64_t(std::int64_t length)> rope_offset = {};
};

/// Runs a decoder, and remembers which tokens its cache holds. A call then runs only the tokens
/// after those that it shares with the previous call.
///
/// A recurrent state cannot be undone, so in a model that has one, a changed token makes its whole
/// chunk run again. Copies refer to the same session.
class Session {
 public:
  /// Takes two compiled versions of the decoder's graph: `decode` for one token, and `prompt` for a
  /// chunk. Throws if they are not of the same graph.
  Session(const Decoder& decoder, CompiledGraph decode, CompiledGraph prompt, Location where = {});
  /// Does the same for a graph that is built from other blocks.
  Session(SessionModel model, CompiledGraph decode, CompiledGraph prompt, Location where = {});

  /// Returns the sizes and settings of the model that it runs.
  const DecoderConfig& config() const;
  /// Returns the score of each possible token after `tokens`. Throws if `tokens` is empty, is
  /// longer than the context, or has an id outside the vocabulary.
  Tensor logits(std::span<const std::int32_t> tokens, Location where = {}) const;
  /// Returns the token that follows `tokens`, drawn on the virtual NPU. Unless the temperature is
  /// 0, the sampler needs a `top_k` of at most `Sampler::device_top_k`.
  std::int32_t draw(std::span<const std::int32_t> tokens, Sampler& sampler,
                    Location where = {}) const;
  /// Drops what the cache holds from `position` on. Call it after calling the graph yourself.
  void forget(std::int64_t position = 0) const;
  /// Returns the predicted time of each call of the graph that the last `logits` or `draw` made.
  std::vector<Prediction> last_calls() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// How fast a generation has been on the host, and is predicted to be on the device.
struct GenerationStats {
  /// Returns the predicted seconds to the first token on a device, without the host's own work
  /// between calls.
  double predicted_ttft() const;
  /// Returns the predicted rate on a device of the tokens after the first, or 0 if there were none.
  double predicted_tokens_per_s() const;

  /// The time to the first token, in seconds, as measured on this host.
  double ttft = 0;
  /// The rate of the tokens after the first, as measured on this host.
  double tokens_per_s = 0;
  /// How many tokens have been generated so far.
  std::int64_t tokens = 0;
  /// The predicted times of the calls that ran the prompt and gave the first token.
  std::vector<Prediction> prompt_calls = {};
  /// The predicted time of the call that gave the second token.
  Prediction second_call = {};
  /// The predicted time of the call that gave the newest token.
  Prediction latest_call = {};
};

/// Produces the tokens that follow a prompt, one at a time.
class Generation {
 public:
  /// Prepares to generate, and runs nothing yet. It draws from `sampler`, which must outlive it.
  /// Throws if the prompt is empty, leaves no room in the context, or has an id outside the
  /// vocabulary.
  Generation(Session session, Tokens prompt, std::int64_t max_tokens, Sampler& sampler,
             Location where = {});

  /// Runs the model and returns one more token. It returns nothing after an end token, after
  /// `max_tokens`, or once the context is full.
  std::optional<std::int32_t> next();
  /// Returns the measured and predicted speeds of the tokens so far.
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
