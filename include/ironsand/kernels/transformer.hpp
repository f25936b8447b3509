#pragma once

// Kernels on one row of a transformer, from upstream's later releases. A comment lists the
// arguments of the kernel's call, where `n` is the length of the row.

#include <cstdint>

#include "ironsand/design/kernel.hpp"

namespace ironsand::kernels {

/// `(in, out, n)`, of bf16: `x / sqrt(mean(x^2) + 1e-5)`. NPU2 rounds it in the core's mode.
Kernel rms_norm(std::int64_t size = 1024, Location where = {});
/// `(in, out, n, epsilon)`.
Kernel rms_norm_eps(std::int64_t size = 1024, Location where = {});

// The rest take a multiple of 16 elements.

/// `(in, out, n)`, of bf16: `(x - mean) / sqrt(variance + 1e-5)`, rounded to nearest.
Kernel layer_norm(std::int64_t size = 1024, Location where = {});
/// `(in, out, n, epsilon)`.
Kernel layer_norm_eps(std::int64_t size = 1024, Location where = {});
/// `(in, out, n)`, of float32.
Kernel layer_norm_f32(std::int64_t size = 4096, Location where = {});
/// `(in, factors_and_terms[2 n], out, n)`, from float32 to bf16.
Kernel layer_norm_affine_cast(std::int64_t size = 4096, Location where = {});

/// `(in, angles, out, n)`, of bf16. `angles` has a cosine and then a sine for each pair. A pair is
/// two neighbours or, with `two_halves` and a multiple of 32 elements, a column of each half.
Kernel rope(std::int64_t size = 1024, bool two_halves = false, Location where = {});

/// `(in, out, n, mode)`, of float32. Mode 0 copies, 1 is SiLU, 2 is GELU and 3 is ReLU.
Kernel mm_activation_epilogue(std::int64_t size = 1024, Location where = {});

/// A row of logits is cut into slices, each of which one core takes in chunks.
struct SampleSizes {
  std::int64_t slice = 32064;
  /// The greatest top-k that a draw may ask for.
  std::int64_t k_max = 64;

  /// The int32 words of a draw, of the state of `sample_select`, and of a summary's header.
  static constexpr std::int64_t draw_words = 4, state_words = 272, header_words = 8;
  /// A summary is its header, `k_max` pairs of an index and a key, and a bit for each logit.
  constexpr std::int64_t summary_words() const {
    return header_words + 2 * k_max + (slice + 31) / 32;
  }
};

/// `(logits, draw, state, summary)`: finds the greatest logits of a slice. The slice passes twice,
/// unless it is one chunk. `state` starts as zeros, and is left so after a slice.
Kernel sample_select(SampleSizes sizes = {}, std::int64_t chunk = 5344, Location where = {});
/// `(summaries, draw, token, token_again)`: draws a token from the summaries of all slices.
Kernel sample_combine(SampleSizes sizes = {}, std::int64_t slices = 4, Location where = {});

}  // namespace ironsand::kernels
