// MobileNet's layers. They are scalar code on the device: halves round to even, and the core's
// modes are neither read nor changed.

#include <algorithm>
#include <array>
#include <string>

#include "kernels/library/convolution.hpp"

#include "kernels/library/families.hpp"

namespace ironsand::builtin {
namespace {

constexpr Rounding to_even = Rounding::conv_even;

HostCode mobile_pointwise(DType input, DType output) {
  return convolution({Role::in, Role::in, Role::out}, 4, [=](auto& call, auto&, auto&) {
    RowSums sums = call.pointwise(input, 3);
    sums.narrow(call.shift(6), to_even, output);
    sums.store(call.bytes(2, 0, 0));
  });
}

HostCode mobile_skip(DType skip) {
  return convolution({Role::in, Role::in, Role::out, Role::in}, 5, [=](auto& call, auto&, auto&) {
    RowSums sums = call.pointwise(DType::u8, 4);
    sums.narrow(call.shift(7), to_even, DType::i8);
    sums.add_row(call.bytes(3, 0, std::ssize(sums.values())), skip);
    sums.narrow(call.shift(8), to_even, DType::i8);
    sums.store(call.bytes(2, 0, 0));
  });
}

/// Each channel has its own window, in weights `[channels / 8][3][3][8]`. With two outputs, each
/// gets half of the channels.
HostCode depthwise(int stride, int outputs) {
  std::vector arrays(4, Role::in);
  arrays.resize(4 + outputs, Role::out);
  return convolution(arrays, 8, [=](const ConvolutionCall& call, auto&, auto&) {
    const int sizes = 4 + outputs;
    const std::int64_t width = call.size(sizes), channels = call.channels(sizes + 2);
    const std::int64_t share = channels / 8 / outputs * 8, out_width = width / stride;
    const auto* weights = reinterpret_cast<const std::int8_t*>(call.bytes(3, 0, 9 * channels));
    for (int part = 0; part < outputs; ++part) {
      const std::int64_t first = part * share, count = part == 0 ? share : channels - share;
      std::byte* result = call.bytes(4 + part, 0, out_width * count);
      RowSums sums(out_width, count);
      for (const auto& tap : call.taps(sizes, stride)) {
        const auto* line =
            reinterpret_cast<const std::uint8_t*>(call.bytes(tap.line, 0, width * channels));
        for (std::int64_t channel = first; channel < first + count; channel += 8) {
          const std::uint8_t* pixel = line + channel * width + 8 * tap.first_input;
          const std::int8_t* weight = weights + 9 * channel + 8 * tap.index;
          std::int32_t* sum =
              sums.values().data() + (channel - first) * out_width + 8 * tap.first_output;
          for (std::int64_t x = 0; x < tap.count; ++x) {
            for (int i = 0; i < 8; ++i) sum[8 * x + i] += pixel[8 * stride * x + i] * weight[i];
          }
        }
      }
      sums.narrow(call.shift(sizes + 6), to_even, DType::u8);
      sums.store(result);
    }
  });
}

/// The mean of 7 x 7 pixels. Any fraction from 0.5 up to 0.6 counts as a tie.
std::int64_t pooled_mean(std::int64_t total) {
  const std::int64_t whole = total / 49, tenths = total % 49 * 10 / 49;
  return whole + (tenths == 5 ? whole % 2 : tenths > 5);
}

/// One row, and one share of the output channels, is added to totals that the last row averages.
void pointwise_pool(const ConvolutionCall& call, CoreContext&, const Declaration&) {
  const std::int64_t width = call.size(3), inputs = call.channels(4), all = call.size(5);
  const std::int64_t padded = call.size(6), row = call.size(8),
                     share = all / call.size(9, 1) / 8 * 8;
  auto* totals =
      reinterpret_cast<std::uint16_t*>(call.bytes(2, 2 * share * call.size(10), 2 * share));
  const MatrixView pixels = call.pixels(0, DType::i8, width, inputs);
  for (std::int64_t block = 0; block < share; block += 8) {
    RowSums sums(width, 8);
    sums.add_product(pixels, call.weights(1, block * inputs, inputs, 8, 0));
    sums.narrow(call.shift(7), to_even, DType::u8);
    for (int i = 0; i < 8; ++i) {
      std::int64_t total = row == 0 ? 0 : totals[block + i];
      for (std::int64_t x = 0; x < width; ++x) total += sums.values()[8 * x + i];
      totals[block + i] = row == width - 1 ? pooled_mean(total) : total;
    }
  }
  if (padded > all)
    std::fill_n(call.bytes(2, 2 * all, 2 * (padded - all)), 2 * (padded - all), std::byte{});
}

/// Pixels are uint16, and the weights have room for more input channels than are used.
void fully_connected(const ConvolutionCall& call, CoreContext&, const Declaration&) {
  const std::int64_t width = call.size(3), inputs = call.channels(4), outputs = call.channels(6);
  const MatrixView pixels = call.pixels(0, DType::u16, width, inputs);
  const MatrixView weights = call.weights(1, 0, inputs, outputs, 8 * call.channels(5));
  const MatrixView result = call.pixels(2, DType::u16, width, outputs);
  const int shift = call.shift(7);
  for (std::int64_t x = 0; x < width; ++x) {
    for (std::int64_t block = 0; block < outputs; block += 8) {
      std::uint32_t sums[8] = {};
      for (std::int64_t input = 0; input < inputs; ++input) {
        const int pixel = pixels.at<std::uint16_t>(x, input);
        const std::int8_t* weight = &weights.at<std::int8_t>(input, block);
        for (int i = 0; i < 8; ++i) sums[i] += pixel * weight[i];
      }
      for (int i = 0; i < 8; ++i) {
        const std::int64_t rounded =
            shift_rounding(static_cast<std::int32_t>(sums[i]), shift, to_even);
        result.at<std::uint16_t>(x, block + i) =
            saturate_to<std::uint8_t>(rounded, Saturation::saturate);
      }
    }
  }
}

// Two cores share a pointwise convolution of 7 pixels by input channels, a block of 8 outputs to
// a call. A pixel crosses the cascade as 16 sums of 64 bits, of which 8 are used.

constexpr int shared_pixels = 7;
using SharedSums = std::array<std::int32_t, 8 * shared_pixels>;
using CascadeSums = std::array<std::int64_t, cascade_word_bytes / 8>;

/// This core's part: share number `share` of the inputs in its row. A blocked call may never
/// return, so the result owns no memory.
SharedSums partial_sums(const ConvolutionCall& call, DType input, int sizes, int splits, int share,
                        int block) {
  const std::int64_t inputs = call.size(sizes + 1) / call.size(splits, 1) / 8 * 8;
  MatrixView pixels =
      call.pixels(0, input, call.size(sizes, shared_pixels), inputs, share * inputs);
  pixels.rows.count = shared_pixels;
  SharedSums sums = {};
  multiply_add(pixels, call.weights(1, 8 * inputs * call.size(block), inputs, 8, 0),
               MatrixView::plain(sums.data(), DType::i32, shared_pixels, 8));
  return sums;
}

HostCode blocking(HostCode code) {
  code.may_block = true;
  return code;
}

HostCode first_half(DType input) {
  return blocking(convolution({Role::in, Role::in}, 7, [input](auto& call, auto& core, auto&) {
    const SharedSums sums = partial_sums(call, input, 2, 5, 0, 8);
    for (int pixel = 0; pixel < shared_pixels; ++pixel) {
      CascadeSums used, unused = {};
      std::copy_n(&sums[8 * pixel], 8, used.begin());
      core.ports->put_cascade(used.data());
      core.ports->put_cascade(unused.data());
    }
  }));
}

/// With a skip row, the core's own row holds only its share of the inputs.
HostCode second_half(bool skips) {
  std::vector arrays = {Role::in, Role::in, Role::out};
  if (skips) arrays.push_back(Role::in);
  return blocking(convolution(arrays, skips ? 10 : 9, [skips](auto& call, auto& core, auto&) {
    const int sizes = skips ? 4 : 3, splits = skips ? 9 : 7;
    SharedSums own =
        partial_sums(call, skips ? DType::u8 : DType::i8, sizes, splits, skips ? 0 : 1, splits + 4);
    for (int pixel = 0; pixel < shared_pixels; ++pixel) {
      CascadeSums used, unused;
      core.ports->get_cascade(used.data());
      core.ports->get_cascade(unused.data());
      for (int i = 0; i < 8; ++i) own[8 * pixel + i] += static_cast<std::uint32_t>(used[i]);
    }
    const std::int64_t blocks_in_share = call.size(sizes + 2) / (8 * call.size(splits + 1, 1));
    const std::int64_t start =
        (call.size(splits + 4) + blocks_in_share * call.size(splits + 2)) * call.size(sizes) * 8;
    RowSums sums(shared_pixels, 8);
    std::ranges::copy(own, sums.values().begin());
    sums.narrow(call.shift(sizes + 3), to_even, skips ? DType::i8 : DType::u8);
    if (skips) {
      sums.add_row(call.bytes(3, start, own.size()), DType::i8);
      sums.narrow(call.shift(sizes + 4), to_even, DType::i8);
    }
    sums.store(call.bytes(2, start, own.size()));
  }));
}

double depthwise_products(RowShape row) { return 9 * row.width * row.inputs; }

/// One core's call covers a block of 8 outputs, from half of the inputs.
double shared_products(RowShape row) { return shared_pixels * 8 * row.inputs / 2; }

}  // namespace

void add_mobilenet_kernels(Registry& registry) {
  using enum Role;
  const UpstreamSource as_declared;
  const Cost pointwise = convolution_cost(pointwise_products),
             shared = convolution_cost(shared_products);
  registry.add("conv2dk1_relu_i8_ui8", mobile_pointwise(DType::i8, DType::u8), pointwise,
               as_declared);
  registry.add("conv2dk1_ui8_i8", mobile_pointwise(DType::u8, DType::i8), pointwise, as_declared);
  registry.add("conv2dk1_skip_ui8_ui8_i8", mobile_skip(DType::u8), pointwise, as_declared);
  registry.add("conv2dk1_skip_ui8_i8_i8", mobile_skip(DType::i8), pointwise, as_declared);
  const auto strided = [](auto& call, auto&, auto&) { convolve_3x3(call, DType::i8, 2, to_even); };
  registry.add("conv2dk3_stride2_i8", convolution({in, in, in, in, out}, 8, strided),
               convolution_cost([](RowShape row) { return 9 * pointwise_products(row) / 2; }),
               as_declared);
  registry.add("conv2dk3_dw_stride1_relu_ui8_ui8", depthwise(1, 1),
               convolution_cost(depthwise_products), as_declared);
  registry.add("conv2dk3_dw_stride2_relu_ui8_ui8", depthwise(2, 1),
               convolution_cost([](RowShape row) { return depthwise_products(row) / 2; }),
               as_declared);
  registry.add("conv2dk1_xy_pool_fused_relu_large_padded_i8_ui8",
               convolution({in, in, inout}, 8, pointwise_pool), pointwise, as_declared);
  registry.add("post_L2_conv2dk1_relu_i16_ui16_pad", convolution({in, in, out}, 5, fully_connected),
               pointwise, as_declared);
  for (const std::string block : {"13", "14"}) {
    registry.add("bn" + block + "_conv2dk3_ui8_out_split", depthwise(1, 2),
                 convolution_cost(depthwise_products), as_declared);
    registry.add("bn" + block + "_1_conv2dk1_i8_ui8_partial_width_put_new", first_half(DType::i8),
                 shared, as_declared);
    registry.add("bn" + block + "_1_conv2dk1_i8_ui8_partial_width_get_new", second_half(false),
                 shared, as_declared);
    registry.add("bn" + block + "_1_conv2dk1_ui8_ui8_input_split_partial_width_put_new",
                 first_half(DType::u8), shared, as_declared);
    registry.add("bn_" + block + "_2_conv2dk1_ui8_i8_i8_scalar_input_split_partial_width_get_new",
                 second_half(true), convolution_cost(shared_products, true), as_declared);
  }
}

}  // namespace ironsand::builtin
