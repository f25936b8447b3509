#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand::lm {

/// Llama 3's way to a longer context: slow rotations are slowed by `factor`.
struct RopeScaling {
  double factor = 1;
  double low_freq_factor = 1;
  double high_freq_factor = 4;
  std::int64_t original_max_position_embeddings = 8192;
};

/// The shape of a Llama model.
struct DecoderConfig {
  /// From a model's `config.json`, and the `generation_config.json` beside it if there is one.
  /// Throws `[unsupported]` for any architecture but Llama's. The context is the model's own,
  /// halved until its cache fits half of the host's memory.
  static DecoderConfig read(const std::filesystem::path& path, Location where = {});

  std::int64_t vocab_size = 0;
  std::int64_t hidden_size = 0;
  std::int64_t num_hidden_layers = 0;
  std::int64_t num_attention_heads = 0;
  std::int64_t num_key_value_heads = 0;
  /// By default, `hidden_size / num_attention_heads`. A multiple of 32.
  std::optional<std::int64_t> head_dim = {};
  std::int64_t intermediate_size = 0;
  double rope_theta = 10000;
  /// The context: a prompt and what is generated after it.
  std::int64_t max_seq_len = 0;
  std::optional<RopeScaling> rope_scaling = {};
  /// How many tokens of a prompt one call takes.
  std::int64_t prefill_chunk = 2048;
  std::string hidden_act = "silu";
  bool tie_word_embeddings = true;
  double eps = 1e-6;
  /// Generation stops after any of these.
  std::vector<std::int32_t> eos = {};

  void validate(Location where = {}) const;
  std::int64_t head_size() const {
    return head_dim ? *head_dim : hidden_size / num_attention_heads;
  }
  /// `prefill_chunk`, unless the context is shorter.
  std::int64_t chunk() const { return prefill_chunk < max_seq_len ? prefill_chunk : max_seq_len; }
  /// Of the keys and values of every layer, when the context is full.
  std::int64_t cache_bytes() const;
};

}  // namespace ironsand::lm
