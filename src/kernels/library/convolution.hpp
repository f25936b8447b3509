#pragma once

// This header has what the int8 convolutions share: their sums, their checked arguments and their
// cost. A row of pixels is `[channels / 8][width][8]`, and weights are blocks of `[8 in][8 out]`.

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/registry.hpp"
#include "kernels/simd/gemm.hpp"

namespace ironsand::builtin {

/// Accumulators in the layout of a row of pixels.
class RowSums {
 public:
  RowSums(std::int64_t width, std::int64_t channels)
      : width_(width), channels_(channels), values_(width * channels) {}

  std::span<std::int32_t> values() { return values_; }
  /// Adds `pixels` times `weights` to the pixels from `first` on.
  void add_product(const MatrixView& pixels, const MatrixView& weights, std::int64_t first = 0);
  /// Adds a row of int8 or uint8.
  void add_row(const std::byte* row, DType dtype);
  /// Shifts, rounds and clamps to int8 or uint8.
  void narrow(int shift, Rounding mode, DType dtype);
  void store(std::byte* row) const;

 private:
  std::int64_t width_, channels_;
  std::vector<std::int32_t> values_;
};

/// The arguments of one call, checked as they are read.
class ConvolutionCall {
 public:
  ConvolutionCall(const Declaration& declared, const Scalar* arguments)
      : declared_(declared), arguments_(arguments) {}

  /// An integer argument from `least` to `most`.
  std::int64_t size(int parameter, std::int64_t least = 0, std::int64_t most = 65535) const;
  /// Rounded down to whole blocks.
  std::int64_t channels(int parameter) const { return size(parameter) / 8 * 8; }
  int shift(int parameter) const { return static_cast<int>(size(parameter, 0, 30)); }

  /// `count` bytes of an array, `start` bytes in.
  std::byte* bytes(int parameter, std::int64_t start, std::int64_t count) const;
  /// A row as a matrix of pixels by channels.
  MatrixView pixels(int parameter, DType dtype, std::int64_t width, std::int64_t channels,
                    std::int64_t first_channel = 0) const;
  /// A matrix of inputs by outputs, whose blocks are that many bytes apart.
  MatrixView weights(int parameter, std::int64_t start, std::int64_t inputs, std::int64_t outputs,
                     std::int64_t output_block_stride, std::int64_t input_block_stride = 64) const;

  /// The pointwise convolution of array 0 with array 1, whose sizes are three arguments from
  /// `sizes` on. Array 2 must have room for the result.
  RowSums pointwise(DType input, int sizes) const;

  /// One place of a 3 x 3 window, and the outputs for which it is inside the image.
  struct Tap {
    int line, index;
    std::int64_t first_input, first_output, count;
  };
  /// For three lines whose eight numbers (width, channels in and out, window width and height,
  /// border, shift, channel offset) start at `sizes`. Border 0 drops the top line and 2 the bottom.
  std::vector<Tap> taps(int sizes, int stride) const;

 private:
  const Declaration& declared_;
  const Scalar* arguments_;
};

using ConvolutionBody =
    std::function<void(const ConvolutionCall&, CoreContext&, const Declaration&)>;

/// A kernel with those arrays and then `numbers` integers.
HostCode convolution(std::vector<Role> arrays, int numbers, ConvolutionBody body);

/// The first three integer arguments of a convolution.
struct RowShape {
  double width, inputs, outputs;
};

/// The cost of a call that makes `products(shape)` products. `-DSCALAR` also makes it scalar.
Cost convolution_cost(double (*products)(RowShape), bool is_scalar = false);
/// Every weight of a 1 x 1 window meets every pixel of the row.
inline double pointwise_products(RowShape row) { return row.width * row.inputs * row.outputs; }

/// Three lines, weights `[out / 8][in / 8][3][3][8][8]` and the output, with zeros round the image.
void convolve_3x3(const ConvolutionCall& call, DType input, int stride, Rounding mode);

}  // namespace ironsand::builtin
