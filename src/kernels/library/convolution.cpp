#include "kernels/library/convolution.hpp"

#include "kernels/library/families.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::builtin {

void RowSums::add_product(const MatrixView& pixels, const MatrixView& weights, std::int64_t first) {
  if (values_.empty()) return;
  multiply_add(pixels, weights,
               {reinterpret_cast<std::byte*>(values_.data() + 8 * first),
                DType::i32,
                {pixels.rows.count, 8},
                {channels_, 1, 8, 8 * width_}});
}

void RowSums::add_row(const std::byte* row, DType dtype) {
  for (std::int32_t& value : values_) {
    value += dtype == DType::i8 ? static_cast<std::int8_t>(*row++) : static_cast<int>(*row++);
  }
}

void RowSums::narrow(int shift, Rounding mode, DType dtype) {
  const IntegerRange range = dtype == DType::i8 ? IntegerRange{-128, 127} : IntegerRange{0, 255};
  requantize(values_.data(), std::ssize(values_), shift, mode, range);
}

void RowSums::store(std::byte* row) const {
  for (const std::int32_t value : values_) *row++ = static_cast<std::byte>(value);
}

std::int64_t ConvolutionCall::size(int parameter, std::int64_t least, std::int64_t most) const {
  const std::int64_t value = int_of(arguments_[parameter]);
  if (value >= least && value <= most) return value;
  declared_.refuse(Kind::unsupported,
                   fmt::format("takes {} to {} as argument {}, but is called with {}", least, most,
                               parameter + 1, value));
}

std::byte* ConvolutionCall::bytes(int parameter, std::int64_t start, std::int64_t count) const {
  return reinterpret_cast<std::byte*>(
             declared_.array<std::uint8_t>(arguments_, parameter, start + count)) +
         start;
}

MatrixView ConvolutionCall::pixels(int parameter, DType dtype, std::int64_t width,
                                   std::int64_t channels, std::int64_t first_channel) const {
  const std::int64_t size = size_of(dtype);
  return {bytes(parameter, size * first_channel * width, size * channels * width),
          dtype,
          {width, 8},
          {channels, 1, 8, 8 * width}};
}

MatrixView ConvolutionCall::weights(int parameter, std::int64_t start, std::int64_t inputs,
                                    std::int64_t outputs, std::int64_t output_block_stride,
                                    std::int64_t input_block_stride) const {
  const MatrixAxis rows = {inputs, 8, 8, input_block_stride},
                   columns = {outputs, 1, 8, output_block_stride};
  const std::int64_t span =
      inputs * outputs == 0 ? 0 : rows.offset(inputs - 1) + columns.offset(outputs - 1) + 1;
  return {bytes(parameter, start, span), DType::i8, rows, columns};
}

RowSums ConvolutionCall::pointwise(DType input, int sizes) const {
  const std::int64_t width = size(sizes), inputs = channels(sizes + 1),
                     outputs = channels(sizes + 2);
  bytes(2, 0, width * outputs);
  RowSums sums(width, outputs);
  sums.add_product(pixels(0, input, width, inputs), weights(1, 0, inputs, outputs, 8 * inputs));
  return sums;
}

std::vector<ConvolutionCall::Tap> ConvolutionCall::taps(int sizes, int stride) const {
  size(sizes + 3, 3, 3);
  const std::int64_t width = size(sizes, 2), border = size(sizes + 5, 0, 2);
  std::vector<Tap> taps;
  for (int line = border == 0 ? 1 : 0; line < (border == 2 ? 2 : 3); ++line) {
    taps.push_back({line, 3 * line, stride - 1, 1, width / stride - 1});
    taps.push_back({line, 3 * line + 1, 0, 0, width / stride});
    taps.push_back({line, 3 * line + 2, 1, 0, stride == 1 ? width - 1 : width / stride});
  }
  return taps;
}

HostCode convolution(std::vector<Role> arrays, int numbers, ConvolutionBody body) {
  arrays.resize(arrays.size() + numbers, Role::integer);
  return {std::move(arrays), [body = std::move(body)](const Declaration& declared) {
            return [body, declared](CoreContext& core, const Scalar* arguments) {
              body(ConvolutionCall(declared, arguments), core, declared);
            };
          }};
}

Cost convolution_cost(double (*products)(RowShape), bool is_scalar) {
  return Cost([=](const PricedCall& call) -> Price {
    const auto& parameters = call.declared.kernel().parameters();
    const auto first = std::ranges::find_if(parameters, &Type::is_scalar) - parameters.begin();
    // A size that changes from call to call is taken to be the usual 32.
    const auto size = [&](int i) {
      return static_cast<double>(std::max<std::int64_t>(call.numbers[first + i].value_or(32), 1));
    };
    const double count = products({size(0), size(1), size(2)});
    if (is_scalar || call.declared.defines("SCALAR")) return {count * scalar_product_cycles};
    // Each product of blocks needs a load and a shuffle of its own.
    return {2 * call.kernel_factor * count / peak_products(call, DType::i8)};
  });
}

void convolve_3x3(const ConvolutionCall& call, DType input, int stride, Rounding mode) {
  const std::int64_t width = call.size(5), inputs = call.channels(6), outputs = call.channels(7);
  std::byte* out = call.bytes(4, 0, width / stride * outputs);
  RowSums sums(width / stride, outputs);
  for (const auto& tap : call.taps(5, stride)) {
    MatrixView line = call.pixels(tap.line, input, width, inputs);
    line.data += 8 * tap.first_input;
    line.rows = {tap.count, 8 * stride};
    const std::int64_t start = 9 * inputs * call.channels(12) + 64 * tap.index;
    sums.add_product(line, call.weights(3, start, inputs, outputs, 72 * inputs, 9 * 64),
                     tap.first_output);
  }
  sums.narrow(call.shift(11), mode, DType::u8);
  sums.store(out);
}

namespace {

/// The vector forms leave the core saturating and in their rounding mode, and cover only whole
/// groups of pixels. Those of `-DSCALAR` round halves up and change nothing.
Rounding enter_convolution(CoreContext& core, const Declaration& declared, Rounding mode,
                           std::int64_t pixels, std::int64_t group) {
  if (declared.defines("SCALAR")) return Rounding::positive_inf;
  if (pixels % group != 0) {
    declared.refuse(Kind::unsupported,
                    fmt::format("computes {} pixels at a time on the device, but is called for {}",
                                group, pixels));
  }
  core.saturation = Saturation::saturate;
  return core.rounding = mode;
}

HostCode pointwise_convolution(DType input) {
  return convolution(
      {Role::in, Role::in, Role::out}, 4, [input](auto& call, auto& core, auto& declared) {
        // Two sources define `conv2dk1_i8`, and differ in the type of the output.
        const bool is_signed = input == DType::i8 && declared.type(2).dtype == DType::i8 &&
                               !declared.kernel().source().file.ends_with("conv2dk1.cc");
        const Rounding mode = enter_convolution(
            core, declared, is_signed ? Rounding::symmetric_inf : Rounding::positive_inf,
            call.size(3), 32);
        RowSums sums = call.pointwise(input, 3);
        sums.narrow(call.shift(6), mode, is_signed ? DType::i8 : DType::u8);
        sums.store(call.bytes(2, 0, 0));
      });
}

HostCode window_convolution(DType input) {
  using enum Role;
  return convolution({in, in, in, in, out}, 8, [input](auto& call, auto& core, auto& declared) {
    if (declared.defines("BORDER_REPLICATE"))
      declared.refuse(Kind::unsupported, "has no -DBORDER_REPLICATE");
    // The vector form is written for one width.
    if (!declared.defines("SCALAR")) call.size(5, 32, 32);
    convolve_3x3(call, input, 1, enter_convolution(core, declared, Rounding::positive_inf, 32, 32));
  });
}

/// The input comes in two halves of its channels. If `projects`, the skip row is convolved too.
HostCode skip_convolution(DType skip, bool projects) {
  using enum Role;
  return convolution(
      {in, in, in, out, in}, projects ? 7 : 5, [=](auto& call, auto& core, auto& declared) {
        const std::int64_t width = call.size(5), inputs = call.channels(6),
                           outputs = call.channels(7);
        const std::int64_t half = inputs / 16 * 8;
        const int shifts = projects ? 9 : 8;
        const Rounding mode = enter_convolution(core, declared, Rounding::positive_inf, width, 32);
        std::byte* result = call.bytes(3, 0, width * outputs);
        RowSums sums(width, outputs);
        for (const int i : {0, 1}) {
          sums.add_product(call.pixels(i, DType::u8, width, half),
                           call.weights(2, 8 * half * i, half, outputs, 8 * inputs));
        }
        sums.narrow(call.shift(shifts), mode, DType::i8);
        if (projects) {
          const std::int64_t skipped = call.channels(8);
          RowSums projected(width, outputs);
          projected.add_product(call.pixels(4, skip, width, skipped),
                                call.weights(2, inputs * outputs, skipped, outputs, 8 * skipped));
          projected.narrow(call.shift(11), mode, DType::i8);
          std::ranges::transform(sums.values(), projected.values(), sums.values().begin(),
                                 std::plus());
        } else {
          sums.add_row(call.bytes(4, 0, width * outputs), skip);
        }
        sums.narrow(call.shift(shifts + 1), mode, DType::u8);
        sums.store(result);
      });
}

/// Each square patch of RGBA pixels is one output pixel. Patches come in groups of 8, as
/// `[values / 8][8 patches][8]`.
void convolve_patches(const ConvolutionCall& call, CoreContext& core, const Declaration& declared) {
  const bool is_scalar = declared.defines("SCALAR");
  const std::int64_t side = call.size(6, is_scalar ? 1 : 14, is_scalar ? 255 : 14);
  const std::int64_t patches = call.size(3) / side / 8 * 8, outputs = call.channels(5),
                     values = side * side / 2 * 8;
  const Rounding mode = enter_convolution(core, declared, Rounding::symmetric_inf, patches, 16);
  std::byte* result = call.bytes(2, 0, patches * outputs);
  RowSums sums(patches, outputs);
  sums.add_product(
      MatrixView::blocked(call.bytes(0, 0, patches * values), DType::u8, patches, values, 8, 8),
      call.weights(1, 0, values, outputs, 8 * values));
  sums.narrow(call.shift(7), mode, DType::i8);
  sums.store(result);
}

/// A source whose vector form promises two passes over the input channels, `step` at a time.
/// Argument `inputs` is their number.
UpstreamSource looping_over_inputs(int inputs, std::int64_t step) {
  const auto passes = [=](const Declaration& declared, const Scalar* arguments) {
    return declared.defines("SCALAR") ? std::nullopt
                                      : std::optional(int_of(arguments[inputs]) / step);
  };
  return {.loop = LoopPromise{2, passes}};
}

}  // namespace

void add_convolution_kernels(Registry& registry) {
  const Cost pointwise = convolution_cost(pointwise_products);
  const Cost window = convolution_cost([](RowShape row) { return 9 * pointwise_products(row); });
  const Cost patches = convolution_cost([](RowShape row) { return 14 * pointwise_products(row); });
  const UpstreamSource as_declared;
  for (const DType dtype : {DType::i8, DType::u8}) {
    const std::string suffix = dtype == DType::i8 ? "_i8" : "_ui8";
    registry.add("conv2dk1" + suffix, pointwise_convolution(dtype), pointwise,
                 looping_over_inputs(4, 8));
    registry.add("conv2dk3" + suffix, window_convolution(dtype), window, looping_over_inputs(6, 8));
    registry.add("conv2dk1_skip" + suffix, skip_convolution(dtype, false), pointwise,
                 looping_over_inputs(6, 16));
    registry.add("conv2dk1_skip_init" + suffix, skip_convolution(dtype, true), pointwise,
                 as_declared);
  }
  registry.add("conv2dk14_i8", convolution({Role::in, Role::in, Role::out}, 5, convolve_patches),
               patches, as_declared);
}

}  // namespace ironsand::builtin
