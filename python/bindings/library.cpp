// The factories of the built-in kernels.

#include <nanobind/stl/tuple.h>

#include "bindings.hpp"
#include "ironsand/kernels/convolution.hpp"
#include "ironsand/kernels/data_movement.hpp"
#include "ironsand/kernels/elementwise.hpp"
#include "ironsand/kernels/matrix.hpp"
#include "ironsand/kernels/transformer.hpp"
#include "ironsand/kernels/vision.hpp"
#include "kernels/simd/rounding.hpp"

namespace ironsand::python {
namespace {

/// Binds a factory without its last parameter, which becomes the caller's line.
template <class... Parameters>
void bind_factory(nb::module_& module, const char* name, Kernel (*factory)(Parameters...)) {
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    module.def(name, [factory](std::tuple_element_t<I, std::tuple<Parameters...>>... arguments) {
      return factory(arguments..., caller());
    });
  }(std::make_index_sequence<sizeof...(Parameters) - 1>());
}

}  // namespace

void bind_library(nb::module_& module) {
  using std::int64_t;
  nb::class_<kernels::RowSizes>(
      module, "RowSizes",
      "The width of a row and the numbers of input and output channels of a convolution kernel.")
      .def(nb::init<int64_t, int64_t, int64_t>());
  nb::class_<kernels::Q4nxSizes>(module, "Q4nxSizes")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t>());
  nb::class_<kernels::RowTable>(module, "RowTable")
      .def(nb::init<int64_t, int64_t, int64_t, int64_t>());
  nb::class_<kernels::Placeholder>(module, "Placeholder")
      .def(nb::init<std::int32_t, std::int32_t>());
  nb::class_<kernels::SampleSizes>(module, "SampleSizes",
                                   "The sizes of the sampling kernels' buffers, given the logits "
                                   "in one core's slice and the greatest top-k.")
      .def(nb::init<int64_t, int64_t>())
      .def_ro_static("draw_words", &kernels::SampleSizes::draw_words,
                     "How many int32 words describe one draw.")
      .def_ro_static("state_words", &kernels::SampleSizes::state_words,
                     "How many int32 words of state `sample_select` keeps.")
      .def_ro_static("header_words", &kernels::SampleSizes::header_words,
                     "How many int32 words come before the candidates in a summary.")
      .def("summary_words", &kernels::SampleSizes::summary_words,
           "Returns the int32 words of a summary: its header, an index and a key for each "
           "candidate, and a bit for each logit.");
  nb::enum_<Rounding> rounding(module, "Rounding");
  for (std::size_t i = 0; i < std::size(builtin::rounding_names); ++i) {
    rounding.value(builtin::rounding_names[i], static_cast<Rounding>(i));
  }

#define IRONSAND_FACTORY(name) bind_factory(module, "kernel_" #name, kernels::name)
  IRONSAND_FACTORY(passthrough);
  IRONSAND_FACTORY(scale);
  IRONSAND_FACTORY(reduce_add);
  IRONSAND_FACTORY(reduce_min);
  IRONSAND_FACTORY(reduce_max);
  IRONSAND_FACTORY(compute_max);
  IRONSAND_FACTORY(add);
  IRONSAND_FACTORY(mul);
  IRONSAND_FACTORY(add_sized);
  IRONSAND_FACTORY(mul_sized);
  IRONSAND_FACTORY(mul_add);
  IRONSAND_FACTORY(set_rounding);
  IRONSAND_FACTORY(relu);
  IRONSAND_FACTORY(silu);
  IRONSAND_FACTORY(gelu);
  IRONSAND_FACTORY(bf16_exp);
  IRONSAND_FACTORY(swiglu);
  IRONSAND_FACTORY(softmax);
  IRONSAND_FACTORY(threshold);
  IRONSAND_FACTORY(bitwise_or);
  IRONSAND_FACTORY(bitwise_and);
  IRONSAND_FACTORY(add_weighted);
  IRONSAND_FACTORY(gray2rgba);
  IRONSAND_FACTORY(rgba2gray);
  IRONSAND_FACTORY(rgba2hue);
  IRONSAND_FACTORY(filter2d);
  IRONSAND_FACTORY(conv2dk1);
  IRONSAND_FACTORY(conv2dk1_i8);
  IRONSAND_FACTORY(conv2dk3);
  IRONSAND_FACTORY(conv2dk1_skip);
  IRONSAND_FACTORY(conv2dk1_skip_init);
  IRONSAND_FACTORY(conv2dk14);
  IRONSAND_FACTORY(bn_conv2dk1_relu);
  IRONSAND_FACTORY(bn_conv2dk1_i8);
  IRONSAND_FACTORY(bn_conv2dk1_skip);
  IRONSAND_FACTORY(bn_conv2dk3);
  IRONSAND_FACTORY(bn_conv2dk3_dw);
  IRONSAND_FACTORY(bn_conv2dk1_relu_xy_pool_padded);
  IRONSAND_FACTORY(bn_fc_relu_ui16_pad);
  IRONSAND_FACTORY(bn_conv2dk3_dw_out_split);
  IRONSAND_FACTORY(bn_conv2dk1_partial_put_i8);
  IRONSAND_FACTORY(bn_conv2dk1_partial_get_relu_i8);
  IRONSAND_FACTORY(bn_conv2dk1_input_split_partial_put_ui8);
  IRONSAND_FACTORY(bn_conv2dk1_input_split_partial_skip_get);
  IRONSAND_FACTORY(rms_norm);
  IRONSAND_FACTORY(rms_norm_eps);
  IRONSAND_FACTORY(layer_norm);
  IRONSAND_FACTORY(layer_norm_eps);
  IRONSAND_FACTORY(layer_norm_f32);
  IRONSAND_FACTORY(layer_norm_affine_cast);
  IRONSAND_FACTORY(rope);
  IRONSAND_FACTORY(mm_activation_epilogue);
  IRONSAND_FACTORY(sample_select);
  IRONSAND_FACTORY(sample_combine);
  IRONSAND_FACTORY(zero);
  IRONSAND_FACTORY(axpy);
  IRONSAND_FACTORY(convert_copy);
  IRONSAND_FACTORY(affine_cast);
  IRONSAND_FACTORY(limbs_f32);
  IRONSAND_FACTORY(transpose);
  IRONSAND_FACTORY(expand);
  IRONSAND_FACTORY(q4nx_dequant);
  IRONSAND_FACTORY(merge_rows);
  IRONSAND_FACTORY(row_addresses);
#undef IRONSAND_FACTORY

  module.def("kernel_mm", [](int64_t m, int64_t k, int64_t n, DType input, DType output,
                             bool vectorized, bool b_by_column, bool c_by_column,
                             bool through_bfp16) {
    const auto [multiply, zero, blocks] = kernels::mm(
        {m, k, n, input, output, vectorized, b_by_column, c_by_column, through_bfp16}, caller());
    return std::tuple(multiply, zero, std::tuple(blocks.r, blocks.s, blocks.t));
  });
  module.def("kernel_mv", [](int64_t m, int64_t k, DType input, DType output, bool vectorized) {
    const auto [multiply, zero] = kernels::mv({m, k, input, output, vectorized}, caller());
    return std::tuple(multiply, zero);
  });
  module.def("kernel_cascade_mm", [](int64_t m, int64_t k, int64_t n, DType input, DType output) {
    const auto [put_only, put_get, get_only, zero] =
        kernels::cascade_mm({m, k, n, input, output}, caller());
    return std::tuple(put_only, put_get, get_only, zero);
  });
}

}  // namespace ironsand::python
