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

/// The shape of a decoder model.
struct DecoderConfig {
  /// From a model's `config.json`, with the end tokens of the `generation_config.json` beside it if
  /// there is one. Throws `[unsupported]` for a `model_type` that has no family. The context is the
  /// model's own, halved until its cache fits half of the host's memory.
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
  /// "silu", "gelu" or "gelu_pytorch_tanh".
  std::string hidden_act = "silu";
  /// The embedding serves as the head if only one of the two is stored.
  bool tie_word_embeddings = true;
  double eps = 1e-6;
  /// Generation stops after any of these.
  std::vector<std::int32_t> eos = {};

  /// Chooses the `Family`.
  std::string model_type = "llama";
  bool attention_bias = false;
  bool mlp_bias = false;
  /// What attention's scores are multiplied by. By default, one over the root of the head size.
  std::optional<double> attention_multiplier = {};
  double embedding_multiplier = 1;
  double residual_multiplier = 1;
  /// What the logits are divided by.
  double logits_scaling = 1;
  /// How many positions, its own included, a query sees in each of the `sliding_layers`.
  std::optional<std::int64_t> sliding_window = {};
  std::vector<std::int64_t> sliding_layers = {};
  std::vector<std::int64_t> layers_without_rope = {};
  /// How many of a head's first columns RoPE turns. By default, all. A multiple of 32.
  std::optional<std::int64_t> rotary_dim = {};
  /// If there are any, each pair of columns turns more slowly by its factor.
  std::vector<double> rope_factors = {};
  /// The longest context that `rope_factors` are meant for, if they have a limit.
  std::optional<std::int64_t> rope_context = {};
  /// What RoPE's cosines and sines are multiplied by.
  double rope_amplitude = 1;
  /// If it is given, the sliding layers have plain RoPE of this base.
  std::optional<double> rope_local_base_freq = {};
  /// "q4" turns the weights of the projections and of the head into 4-bit ones when a model is
  /// made.
  std::optional<std::string> quantize = {};

  void validate(Location where = {}) const;
  std::int64_t head_size() const {
    return head_dim ? *head_dim : hidden_size / num_attention_heads;
  }
  std::int64_t rotary_size() const { return rotary_dim ? *rotary_dim : head_size(); }
  /// `prefill_chunk`, unless the context is shorter.
  std::int64_t chunk() const { return prefill_chunk < max_seq_len ? prefill_chunk : max_seq_len; }
  /// Of the keys and values of every layer, when the context is full.
  std::int64_t cache_bytes() const;
};

}  // namespace ironsand::lm
