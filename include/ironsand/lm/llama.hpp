#pragma once

/// @file
/// Loads a language model and generates tokens with it. This is the place to start for language
/// models.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "ironsand/lm/session.hpp"

namespace ironsand::lm {

/// A decoder model that is compiled for the virtual NPU. Despite its name, it runs every family.
///
///     Llama model = Llama::load("SmolLM2-135M-Instruct");
///     const Tokens answer = model.generate({1, 4093, 198}, 40);
class Llama {
 public:
  /// Compiles the decoder's graph twice: once for a single token, and once for a chunk of a prompt.
  explicit Llama(const Decoder& decoder, const CompileOptions& options = {}, Location where = {});
  /// Loads and compiles the model in a folder that has `config.json`, and `model.safetensors` or an
  /// index of shards. `max_seq_len` replaces the length of its context.
  static Llama load(const std::filesystem::path& folder,
                    std::optional<std::int64_t> max_seq_len = {}, Location where = {});

  /// Returns the model's sizes and settings, with the context that is really in use.
  const DecoderConfig& config() const { return session_.config(); }
  /// Returns the graph that both compiled versions come from.
  Graph& graph() { return graph_; }
  /// Returns what runs the model and holds its cache. Use it to get logits.
  const Session& session() const { return session_; }

  /// Returns up to `max_tokens` tokens that follow `prompt`. It stops early after an end token,
  /// which is included, or when the context is full. `on_token` is called with each token as soon
  /// as it is drawn.
  Tokens generate(const Tokens& prompt, std::int64_t max_tokens,
                  Sampler sampler = Sampler::greedy(),
                  const std::function<void(std::int32_t)>& on_token = nullptr, Location where = {});
  /// Returns the measured and predicted speeds of the last `generate`.
  const GenerationStats& stats() const { return stats_; }

 private:
  Graph graph_;
  Session session_;
  GenerationStats stats_;
};

/// Another name for `Llama`, which suits every family.
using CausalLM = Llama;

}  // namespace ironsand::lm
