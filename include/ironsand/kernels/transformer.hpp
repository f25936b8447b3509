#pragma once

/// @file
/// Built-in kernels that work on one row of a transformer. They come from later releases of
/// mlir-aie, which a bundle that uses them needs. Each comment gives the arguments of the kernel's
/// call, where `n` is the length of the row.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// Declares a kernel, called as `(in, out, n)`, that computes `x / sqrt(mean(x^2) + 1e-5)` on bf16.
/// NPU2 rounds the result in the core's mode.
Kernel rms_norm(std::int64_t size = 1024, Location where = {});
/// Declares a kernel like `rms_norm` that is called as `(in, out, n, epsilon)`, with a float32 in
/// place of 1e-5.
Kernel rms_norm_eps(std::int64_t size = 1024, Location where = {});

/// Declares a kernel, called as `(in, out, n)`, that computes `(x - mean) / sqrt(variance + 1e-5)`
/// on bf16 and rounds to nearest. The size must be a multiple of 16.
Kernel layer_norm(std::int64_t size = 1024, Location where = {});
/// Declares a kernel like `layer_norm` that is called as `(in, out, n, epsilon)`, with a float32 in
/// place of 1e-5.
Kernel layer_norm_eps(std::int64_t size = 1024, Location where = {});
/// Declares a kernel like `layer_norm` whose input and output are float32. It is called as
/// `(in, out, n)`.
Kernel layer_norm_f32(std::int64_t size = 4096, Location where = {});
/// Declares a kernel that normalises a float32 row as `layer_norm` does, scales and shifts it, and
/// rounds it to bf16. It is called as `(in, factors_and_terms, out, n)`, where the second array
/// holds `n` factors and then `n` terms.
Kernel layer_norm_affine_cast(std::int64_t size = 4096, Location where = {});

/// Declares a kernel, called as `(in, angles, out, n)`, that rotates pairs of bf16 for a rotary
/// position embedding. `angles` has a cosine and then a sine for each pair. A pair is two
/// neighbours or, with `two_halves`, the same position in each half of the row. The size must be a
/// multiple of 16, or of 32 with `two_halves`.
Kernel rope(std::int64_t size = 1024, bool two_halves = false, Location where = {});

/// Declares a kernel, called as `(in, out, n, mode)`, that applies an activation to a multiple of
/// 16 float32. Mode 0 copies, 1 is SiLU, 2 is GELU and 3 is ReLU.
Kernel mm_activation_epilogue(std::int64_t size = 1024, Location where = {});

/// The sizes that `sample_select` and `sample_combine` must agree on. A row of logits is cut into
/// slices, and one core takes each slice in chunks.
struct SampleSizes {
  /// How many logits one core looks at. It is at least `k_max`, and below 2^24.
  std::int64_t slice = 32064;
  /// The greatest top-k that a draw may ask for.
  std::int64_t k_max = 64;

  /// The length of the int32 array that holds the settings and the random number of one draw.
  static constexpr std::int64_t draw_words = 4;
  /// The length of the int32 array in which `sample_select` keeps its state between chunks.
  static constexpr std::int64_t state_words = 272;
  /// How many int32 words a summary has before its list of logits.
  static constexpr std::int64_t header_words = 8;
  /// Returns the length in int32 words of one slice's summary. That holds a header, `k_max` pairs
  /// of an index and a key, and a bit for each logit.
  constexpr std::int64_t summary_words() const {
    return header_words + 2 * k_max + (slice + 31) / 32;
  }
};

/// Declares a kernel that finds the greatest logits of a slice. It is called for each chunk as
/// `(logits, draw, state, summary)`. The slice must pass twice, unless it is one chunk. `state`
/// starts as zeros, and is left so after a slice. `chunk` must be even and divide the slice.
Kernel sample_select(SampleSizes sizes = {}, std::int64_t chunk = 5344, Location where = {});
/// Declares a kernel that draws a token from the summaries of all the slices. It is called as
/// `(summaries, draw, token, token_again)`, and writes the token to both outputs.
Kernel sample_combine(SampleSizes sizes = {}, std::int64_t slices = 4, Location where = {});

}  // namespace ironsand::kernels
