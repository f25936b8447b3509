#include "ironsand/kernels/convolution.hpp"

#include "core/fail.hpp"
#include "kernels/library/factory.hpp"

namespace ironsand::kernels {
namespace {

class RowFactory : public Factory {
 public:
  RowFactory(std::string_view name, RowSizes sizes, Location where)
      : Factory(name, where), sizes_(sizes) {}

  Type input(DType dtype) const { return array(dtype, {sizes_.width, sizes_.inputs}); }
  Type half_input() const { return array(DType::u8, {sizes_.width, sizes_.inputs / 2}); }
  Type output(DType dtype, std::int64_t stride = 1) const {
    return array(dtype, {sizes_.width / stride, sizes_.outputs});
  }
  Type weights(std::optional<std::int64_t> count = {}) const {
    return array(DType::i8, count ? Shape{*count} : Shape{sizes_.inputs, sizes_.outputs});
  }

  /// A kernel whose source has a form for int8 activations and one for uint8.
  Kernel by_activation(const std::string& stem, DType dtype, const std::vector<Type>& arrays,
                       int integers) const {
    if (dtype == DType::i8)
      return kernel(stem + "_i8", stem + ".cc", arrays, integers, {"-DINT8_ACT"});
    if (dtype != DType::u8)
      refuse(fmt::format("act_dtype must be int8 or uint8, not {}", name_of(dtype)));
    return kernel(stem + "_ui8", stem + ".cc", arrays, integers);
  }

  std::string block_number(std::int64_t block) const {
    if (block != 13 && block != 14)
      refuse(fmt::format("block_index must be 13 or 14, not {}", block));
    return std::to_string(block);
  }

 private:
  RowSizes sizes_;
};

constexpr std::string_view relu_source = "bottleneck/bn_conv2dk1_relu.cc";
constexpr std::string_view signed_source = "bottleneck/bn_conv2dk1_i8.cc";
constexpr std::string_view skip_source = "bottleneck/bn_conv2dk1_skip.cc";
constexpr std::string_view depthwise_source = "bottleneck/bn_conv2dk3_dw.cc";

}  // namespace

Kernel conv2dk1(RowSizes sizes, DType input, Location where) {
  const RowFactory row("conv2dk1", sizes, where);
  return row.by_activation("conv2dk1", input,
                           {row.input(input), row.weights(), row.output(DType::u8)}, 4);
}

Kernel conv2dk1_i8(RowSizes sizes, Location where) {
  const RowFactory row("conv2dk1_i8", sizes, where);
  return row.kernel("conv2dk1_i8", "conv2dk1_i8.cc",
                    {row.input(DType::i8), row.weights(), row.output(DType::i8)}, 4,
                    {"-DINT8_ACT"});
}

Kernel conv2dk3(RowSizes sizes, DType input, std::optional<std::int64_t> weight_outputs,
                Location where) {
  const RowFactory row("conv2dk3", sizes, where);
  const Type line = row.input(input);
  const Type weights =
      row.array(DType::i8, {9, sizes.inputs, weight_outputs.value_or(sizes.outputs)});
  return row.by_activation("conv2dk3", input, {line, line, line, weights, row.output(DType::u8)},
                           8);
}

Kernel conv2dk1_skip(RowSizes sizes, DType skip, Location where) {
  const RowFactory row("conv2dk1_skip", sizes, where);
  const Type half = row.half_input();
  return row.by_activation("conv2dk1_skip", skip,
                           {half, half, row.weights(), row.output(DType::u8), row.output(skip)}, 5);
}

Kernel conv2dk1_skip_init(RowSizes sizes, DType skip, std::optional<std::int64_t> skip_inputs,
                          Location where) {
  const RowFactory row("conv2dk1_skip_init", sizes, where);
  const std::int64_t skipped = skip_inputs.value_or(sizes.inputs);
  const Type half = row.half_input(), skip_row = row.array(skip, {sizes.width, skipped});
  const Type weights = row.array(DType::i8, {sizes.inputs + skipped, sizes.outputs});
  return row.by_activation("conv2dk1_skip_init", skip,
                           {half, half, weights, row.output(DType::u8), skip_row}, 7);
}

Kernel conv2dk14(RowSizes sizes, std::int64_t side, Location where) {
  const Factory factory("conv2dk14", where);
  const Type weights = factory.array(DType::i8, {sizes.outputs, side, side, 4});
  const std::int64_t patches = sizes.width / side;
  return factory.kernel("conv2dk14_i8", "conv2dk14.cc",
                        {factory.array(DType::u8, {patches, side, side, 4}), weights,
                         factory.array(DType::i8, {sizes.outputs, patches, 8})},
                        5);
}

Kernel bn_conv2dk1_relu(RowSizes sizes, Location where) {
  const RowFactory row("bn_conv2dk1_relu", sizes, where);
  return row.kernel("conv2dk1_relu_i8_ui8", relu_source,
                    {row.input(DType::i8), row.weights(), row.output(DType::u8)}, 4,
                    {"-DREGULAR", "-DINT8_ACT"});
}

Kernel bn_conv2dk1_i8(RowSizes sizes, Location where) {
  const RowFactory row("bn_conv2dk1_i8", sizes, where);
  return row.kernel("conv2dk1_ui8_i8", signed_source,
                    {row.input(DType::u8), row.weights(), row.output(DType::i8)}, 4,
                    {"-DREGULAR", "-DSCALAR"});
}

Kernel bn_conv2dk1_skip(RowSizes sizes, DType skip, Location where) {
  const RowFactory row("bn_conv2dk1_skip", sizes, where);
  if (skip != DType::u8 && skip != DType::i8)
    row.refuse(fmt::format("skip_dtype must be uint8 or int8, not {}", name_of(skip)));
  std::vector<std::string> flags = {"-DREGULAR", "-DSCALAR"};
  if (skip == DType::u8) flags.emplace_back("-DUNSIGNED_SKIP");
  return row.kernel(
      skip == DType::u8 ? "conv2dk1_skip_ui8_ui8_i8" : "conv2dk1_skip_ui8_i8_i8", skip_source,
      {row.input(DType::u8), row.weights(), row.output(DType::i8), row.output(skip)}, 5, flags);
}

Kernel bn_conv2dk3(RowSizes sizes, Location where) {
  const RowFactory row("bn_conv2dk3", sizes, where);
  const Type line = row.input(DType::i8),
             weights = row.array(DType::i8, {9, sizes.inputs, sizes.outputs});
  return row.kernel("conv2dk3_stride2_i8", "bottleneck/bn_conv2dk3.cc",
                    {line, line, line, weights, row.output(DType::u8, 2)}, 8);
}

Kernel bn_conv2dk3_dw(RowSizes sizes, std::int64_t stride, Location where) {
  const RowFactory row("bn_conv2dk3_dw", sizes, where);
  if (stride != 1 && stride != 2) row.refuse(fmt::format("stride must be 1 or 2, not {}", stride));
  const Type line = row.input(DType::u8);
  return row.kernel(
      fmt::format("conv2dk3_dw_stride{}_relu_ui8_ui8", stride), depthwise_source,
      {line, line, line, row.weights(9 * sizes.inputs), row.output(DType::u8, stride)}, 8,
      {"-DREGULAR", "-DSCALAR", fmt::format("-DSTRIDE{}", stride)});
}

Kernel bn_conv2dk1_relu_xy_pool_padded(RowSizes sizes, std::optional<std::int64_t> weights,
                                       Location where) {
  const RowFactory row("bn_conv2dk1_relu_xy_pool_padded", sizes, where);
  return row.kernel(
      "conv2dk1_xy_pool_fused_relu_large_padded_i8_ui8", relu_source,
      {row.input(DType::i8), row.weights(weights), row.array(DType::u16, {sizes.outputs})}, 8,
      {"-DSCALAR", "-DCONV_XYPOOL_FUSED_LARGE_PADDED", "-DINT8_ACT"});
}

Kernel bn_fc_relu_ui16_pad(RowSizes sizes, std::optional<std::int64_t> weights, Location where) {
  const RowFactory row("bn_fc_relu_ui16_pad", sizes, where);
  return row.kernel("post_L2_conv2dk1_relu_i16_ui16_pad", relu_source,
                    {row.input(DType::u16), row.weights(weights), row.output(DType::u16)}, 5,
                    {"-DSCALAR", "-DPOSTL2_PAD", "-DUINT16_ACT"});
}

Kernel bn_conv2dk3_dw_out_split(RowSizes sizes, std::int64_t block, Location where) {
  const RowFactory row("bn_conv2dk3_dw_out_split", sizes, where);
  const std::string number = row.block_number(block);
  const Type line = row.input(DType::u8), half = row.output(DType::u8);
  return row.kernel("bn" + number + "_conv2dk3_ui8_out_split", depthwise_source,
                    {line, line, line, row.weights(9 * sizes.inputs), half, half}, 8,
                    {"-DSCALAR", "-DBN" + number, "-DSTRIDE1_OUT_SPLIT"});
}

Kernel bn_conv2dk1_partial_put_i8(RowSizes sizes, std::int64_t weights, std::int64_t block,
                                  Location where) {
  const RowFactory row("bn_conv2dk1_partial_put_i8", sizes, where);
  const std::string number = row.block_number(block);
  return row.kernel("bn" + number + "_1_conv2dk1_i8_ui8_partial_width_put_new", signed_source,
                    {row.input(DType::i8), row.weights(weights)}, 7,
                    {"-DBN" + number + "_1_PARTIAL_PUT_I8_CAS_WIDTH_NEW"});
}

Kernel bn_conv2dk1_partial_get_relu_i8(RowSizes sizes, std::int64_t weights, std::int64_t block,
                                       Location where) {
  const RowFactory row("bn_conv2dk1_partial_get_relu_i8", sizes, where);
  const std::string number = row.block_number(block);
  return row.kernel("bn" + number + "_1_conv2dk1_i8_ui8_partial_width_get_new", relu_source,
                    {row.input(DType::i8), row.weights(weights), row.output(DType::u8)}, 9,
                    {"-DBN" + number + "_1_PARTIAL_GET_I8_CAS_WIDTH_NEW"});
}

Kernel bn_conv2dk1_input_split_partial_put_ui8(RowSizes sizes, std::int64_t weights,
                                               std::int64_t block, Location where) {
  const RowFactory row("bn_conv2dk1_input_split_partial_put_ui8", sizes, where);
  const std::string number = row.block_number(block);
  return row.kernel("bn" + number + "_1_conv2dk1_ui8_ui8_input_split_partial_width_put_new",
                    signed_source, {row.input(DType::u8), row.weights(weights)}, 7,
                    {"-DBN" + number + "_1_INPUT_SPLIT_PARTIAL_PUT_UI8_UI8_CAS_WIDTH_NEW"});
}

Kernel bn_conv2dk1_input_split_partial_skip_get(RowSizes sizes, std::int64_t weights,
                                                std::int64_t block, Location where) {
  const RowFactory row("bn_conv2dk1_input_split_partial_skip_get", sizes, where);
  const std::string number = row.block_number(block);
  const Type result = row.output(DType::i8);
  return row.kernel(
      "bn_" + number + "_2_conv2dk1_ui8_i8_i8_scalar_input_split_partial_width_get_new",
      skip_source, {row.input(DType::u8), row.weights(weights), result, result}, 10,
      {"-DBN" + number + "_1_INPUT_SPLIT_PARTIAL_GET_UI8_I8_I8_CAS_WIDTH_NEW"});
}

}  // namespace ironsand::kernels
