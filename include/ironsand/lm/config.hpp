#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand::lm {

class Settings;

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
  /// The same from settings alone, with their own end tokens and their whole context.
  static DecoderConfig of(const Settings& stated, Location where = {});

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

  /// The layers that have a convolution or Mamba2 in place of attention.
  std::vector<std::int64_t> recurrent_layers = {};
  /// How many positions their convolution spans.
  std::int64_t conv_kernel = 4;
  bool conv_bias = false;
  /// Their projections have biases.
  bool mixer_bias = false;
  /// Without heads, the recurrent layers are not Mamba2.
  std::int64_t mamba_n_heads = 0;
  std::int64_t mamba_d_head = 64;
  std::int64_t mamba_d_state = 128;
  std::int64_t mamba_n_groups = 1;

  /// If it is given, the head size of the layers that do not slide.
  std::optional<std::int64_t> global_head_dim = {};
  /// If it is given, RoPE leaves the pairs of columns after this many as they are. It does not
  /// apply to sliding layers that have a base of their own.
  std::optional<std::int64_t> turning_pairs = {};
  /// So many of the last layers make no keys or values; see `cache_owner`.
  std::int64_t num_kv_shared_layers = 0;
  /// Those layers have an MLP of twice the `intermediate_size`.
  bool use_double_wide_mlp = false;
  /// The width of the input that Gemma 4 gives each layer.
  std::int64_t ple_dim = 0;
  /// If it is given, a logit x becomes `cap * tanh(x / cap)`.
  std::optional<double> final_logit_softcapping = {};

  void validate(Location where = {}) const;
  std::int64_t head_size() const {
    return head_dim ? *head_dim : hidden_size / num_attention_heads;
  }
  std::int64_t head_size_of(std::int64_t layer) const {
    return global_head_dim && !slides(layer) ? *global_head_dim : head_size();
  }
  /// The width of the RoPE table that has the base `rope_theta`.
  std::int64_t rotary_size() const {
    return rotary_dim.value_or(global_head_dim.value_or(head_size()));
  }
  bool slides(std::int64_t layer) const;
  bool is_recurrent(std::int64_t layer) const;
  /// The layer whose cache `layer` reads. For one of the shared layers, that is the last layer
  /// before them that slides, or does not slide, as it does. Otherwise it is `layer` itself.
  std::int64_t cache_owner(std::int64_t layer, Location where = {}) const;
  /// The columns that Mamba2 convolves: those of x, B and C.
  std::int64_t mamba_channels() const {
    return mamba_n_heads * mamba_d_head + 2 * mamba_n_groups * mamba_d_state;
  }
  /// `prefill_chunk`, unless the context is shorter.
  std::int64_t chunk() const { return prefill_chunk < max_seq_len ? prefill_chunk : max_seq_len; }
  /// The rows of a table that has one for each position: the context, in whole chunks.
  std::int64_t table_rows() const { return (max_seq_len + chunk() - 1) / chunk() * chunk(); }
  /// Of the keys, values and recurrent states of every layer, when the context is full.
  std::int64_t cache_bytes() const;
  /// Halves `max_seq_len` until `cache_bytes` is at most half of the host's memory.
  void fit_context();
};

/// The tokens that end a text, for a model with the `config.json` at `path`: those of the
/// `generation_config.json` beside it if there is one, else those of `model`.
std::vector<std::int32_t> read_end_tokens(const std::filesystem::path& path, const Settings& model,
                                          Location where = {});

}  // namespace ironsand::lm
