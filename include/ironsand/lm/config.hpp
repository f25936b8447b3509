#pragma once

/// @file
/// The sizes and settings of a decoder model, as its `config.json` gives them. Most fields have the
/// names that Hugging Face's `transformers` uses.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"

namespace ironsand::lm {

class Settings;

/// Llama 3's way of stretching RoPE to a longer context. Pairs of columns that turn slowly are
/// slowed further, and those that turn quickly are left alone.
struct RopeScaling {
  /// What the rate of a slowly turning pair is divided by.
  double factor = 1;
  /// A pair that makes fewer turns than this over the original context is slowed by the whole
  /// `factor`.
  double low_freq_factor = 1;
  /// A pair that makes more turns than this is not slowed. Between the two limits the effect is
  /// blended.
  double high_freq_factor = 4;
  /// The length of the context that the model was first trained with.
  std::int64_t original_max_position_embeddings = 8192;
};

/// Everything about a decoder model except its weights.
struct DecoderConfig {
  /// Reads a model's `config.json`, with the end tokens of the `generation_config.json` beside it
  /// if there is one. The context is the model's own, halved until its cache fits half of the
  /// host's memory. Throws `[unsupported]` for a `model_type` that has no family.
  static DecoderConfig read(const std::filesystem::path& path, Location where = {});
  /// Does what `read` does, from settings alone. It keeps their own end tokens and their whole
  /// context.
  static DecoderConfig of(const Settings& stated, Location where = {});

  /// How many different tokens there are, which is also the number of logits.
  std::int64_t vocab_size = 0;
  /// The length of the vector that stands for one position between layers.
  std::int64_t hidden_size = 0;
  /// How many layers the model has, up to 4096.
  std::int64_t num_hidden_layers = 0;
  /// How many heads of queries each layer has.
  std::int64_t num_attention_heads = 0;
  /// How many heads of keys and values each layer has. It must divide `num_attention_heads`.
  std::int64_t num_key_value_heads = 0;
  /// The length of each head, a multiple of 32 up to 512. By default it is
  /// `hidden_size / num_attention_heads`.
  std::optional<std::int64_t> head_dim = {};
  /// The width of the MLP between its first projections and its last.
  std::int64_t intermediate_size = 0;
  /// The base from which RoPE's rates of rotation are computed.
  double rope_theta = 10000;
  /// The length of the context: the most tokens that a prompt and what is generated after it may
  /// have.
  std::int64_t max_seq_len = 0;
  /// If it is given, RoPE's rates are stretched as in Llama 3.
  std::optional<RopeScaling> rope_scaling = {};
  /// How many tokens of a prompt one call takes.
  std::int64_t prefill_chunk = 2048;
  /// The MLP's activation, such as "silu", "gelu" or "gelu_pytorch_tanh".
  std::string hidden_act = "silu";
  /// Lets one table serve as both the embedding and the head, if only one of the two is stored.
  bool tie_word_embeddings = true;
  /// What each norm adds to the mean square. The file calls it `rms_norm_eps`.
  double eps = 1e-6;
  /// The tokens that end a text. Generation stops after any of them.
  std::vector<std::int32_t> eos = {};

  /// Chooses the `Family` that builds the layers.
  std::string model_type = "llama";
  /// Whether the projections of attention add a bias.
  bool attention_bias = false;
  /// Whether the projections of the MLP add a bias.
  bool mlp_bias = false;
  /// What attention's scores are multiplied by. By default it is one over the square root of the
  /// head size.
  std::optional<double> attention_multiplier = {};
  /// What the embeddings are scaled by before the first layer.
  double embedding_multiplier = 1;
  /// What each block's result is scaled by before it is added to the block's input.
  double residual_multiplier = 1;
  /// What the logits are divided by.
  double logits_scaling = 1;
  /// How many positions, its own included, a query sees in each of the `sliding_layers`.
  std::optional<std::int64_t> sliding_window = {};
  /// The numbers, from 0, of the layers that see only the `sliding_window`.
  std::vector<std::int64_t> sliding_layers = {};
  /// The numbers, from 0, of the layers that do not rotate their queries and keys.
  std::vector<std::int64_t> layers_without_rope = {};
  /// How many of a head's first columns RoPE turns, a multiple of 32. By default it turns all.
  std::optional<std::int64_t> rotary_dim = {};
  /// If this is not empty, the rate of each pair of columns is divided by its entry.
  std::vector<double> rope_factors = {};
  /// The longest context that `rope_factors` are meant for, if they have a limit.
  std::optional<std::int64_t> rope_context = {};
  /// What RoPE's cosines and sines are multiplied by.
  double rope_amplitude = 1;
  /// If it is given, the sliding layers have unscaled RoPE with this base in place of `rope_theta`.
  std::optional<double> rope_local_base_freq = {};
  /// With "q4", the weights of the projections and of the head are converted to 4 bits when a model
  /// is made. No other value is allowed.
  std::optional<std::string> quantize = {};

  /// The numbers, from 0, of the layers that have a convolution or Mamba2 in place of attention.
  std::vector<std::int64_t> recurrent_layers = {};
  /// How many positions the convolution of a recurrent layer spans, from 2 to 64.
  std::int64_t conv_kernel = 4;
  /// Whether that convolution adds a bias to each channel.
  bool conv_bias = false;
  /// Whether the projections of a recurrent layer add a bias.
  bool mixer_bias = false;
  /// How many heads Mamba2 has. With 0, the recurrent layers are not Mamba2.
  std::int64_t mamba_n_heads = 0;
  /// How many channels each of Mamba2's heads has.
  std::int64_t mamba_d_head = 64;
  /// The length of the state that Mamba2 keeps for each channel.
  std::int64_t mamba_d_state = 128;
  /// How many groups of heads there are, each with its own B and C. It must divide `mamba_n_heads`.
  std::int64_t mamba_n_groups = 1;

  /// If it is given, the head size of the layers that have no sliding window.
  std::optional<std::int64_t> global_head_dim = {};
  /// If it is given, RoPE turns only this many pairs of columns and leaves the rest. It does not
  /// apply to sliding layers that have a base of their own.
  std::optional<std::int64_t> turning_pairs = {};
  /// How many of the last layers make no keys or values, and read an earlier layer's cache. See
  /// `cache_owner`.
  std::int64_t num_kv_shared_layers = 0;
  /// Gives the layers that share a cache an MLP of twice the `intermediate_size`.
  bool use_double_wide_mlp = false;
  /// The width of the extra input that Gemma 4 gives each layer, or 0 if there is none.
  std::int64_t ple_dim = 0;
  /// If this cap is given, each logit `x` becomes `cap * tanh(x / cap)`.
  std::optional<double> final_logit_softcapping = {};

  /// Throws if a field is out of range or contradicts another, and throws `[unsupported]` for a
  /// model that Ironsand cannot run.
  void validate(Location where = {}) const;
  /// Returns `head_dim`, or its default if that is not given.
  std::int64_t head_size() const {
    return head_dim ? *head_dim : hidden_size / num_attention_heads;
  }
  /// Returns the length of one layer's heads, which is `global_head_dim` where that applies.
  std::int64_t head_size_of(std::int64_t layer) const {
    return global_head_dim && !slides(layer) ? *global_head_dim : head_size();
  }
  /// Returns the number of columns in the RoPE table that has the base `rope_theta`.
  std::int64_t rotary_size() const {
    return rotary_dim.value_or(global_head_dim.value_or(head_size()));
  }
  /// Returns whether the layer with this number is among the `sliding_layers`.
  bool slides(std::int64_t layer) const;
  /// Returns whether the layer with this number is among the `recurrent_layers`.
  bool is_recurrent(std::int64_t layer) const;
  /// Returns the layer whose cache `layer` reads, which is usually `layer` itself. One of the
  /// shared layers reads that of the last unshared layer of its own sort, sliding or not. Throws if
  /// there is no such layer.
  std::int64_t cache_owner(std::int64_t layer, Location where = {}) const;
  /// Returns how many columns Mamba2 convolves, which are those of its x, B and C together.
  std::int64_t mamba_channels() const {
    return mamba_n_heads * mamba_d_head + 2 * mamba_n_groups * mamba_d_state;
  }
  /// Returns how many tokens one call of a prompt takes: `prefill_chunk`, or the context if that is
  /// shorter.
  std::int64_t chunk() const { return prefill_chunk < max_seq_len ? prefill_chunk : max_seq_len; }
  /// Returns the length of a table with a row for each position. That is the context, rounded up to
  /// whole chunks.
  std::int64_t table_rows() const { return (max_seq_len + chunk() - 1) / chunk() * chunk(); }
  /// Returns the memory that the keys, values and recurrent states of all layers take when the
  /// context is full.
  std::int64_t cache_bytes() const;
  /// Halves `max_seq_len` until `cache_bytes` is at most half of the host's memory.
  void fit_context();
};

/// Returns the tokens that end a text, for the model whose `config.json` is at `path`. They come
/// from the `generation_config.json` beside it if there is one, and otherwise from `model`.
std::vector<std::int32_t> read_end_tokens(const std::filesystem::path& path, const Settings& model,
                                          Location where = {});

}  // namespace ironsand::lm
