#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "ironsand/lm/session.hpp"

namespace ironsand::lm {

/// A decoder model of any family, compiled for the virtual NPU.
///
///     Llama model = Llama::load("SmolLM2-135M-Instruct");
///     const Tokens answer = model.generate({1, 4093, 198}, 40);
class Llama {
 public:
  explicit Llama(const Decoder& decoder, const CompileOptions& options = {}, Location where = {});
  /// From a folder with `config.json`, and `model.safetensors` or its index.
  static Llama load(const std::filesystem::path& folder,
                    std::optional<std::int64_t> max_seq_len = {}, Location where = {});

  const DecoderConfig& config() const { return session_.config(); }
  Graph& graph() { return graph_; }
  const Session& session() const { return session_; }

  /// Up to `max_tokens` that follow `prompt`, an end token included. `on_token` hears each at once.
  Tokens generate(const Tokens& prompt, std::int64_t max_tokens,
                  Sampler sampler = Sampler::greedy(),
                  const std::function<void(std::int32_t)>& on_token = nullptr, Location where = {});
  /// Of the last `generate`.
  const GenerationStats& stats() const { return stats_; }

 private:
  Graph graph_;
  Session session_;
  GenerationStats stats_;
};

/// The same class, by a name that suits every family.
using CausalLM = Llama;

}  // namespace ironsand::lm
