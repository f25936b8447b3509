#include "ironsand/core/weight_formats.hpp"

#include <nanobind/stl/array.h>

#include "bindings.hpp"

namespace ironsand::python {

void bind_weight_formats(nb::module_& module) {
  using MatrixShape = std::array<std::int64_t, 2>;
  nb::enum_<bfp16::Rounding>(module, "BlockRounding")
      .value("floor", bfp16::Rounding::floor)
      .value("conv_even", bfp16::Rounding::nearest_even);
  module.def("encode_bfp16", [](const Tensor& values, bfp16::Rounding rounding) {
    return bfp16::encode(values, rounding, caller());
  });
  module.def("decode_bfp16", [](const Tensor& bytes) { return bfp16::decode(bytes, caller()); });
  module.def("quantize_bfp16", [](const Tensor& values, bfp16::Rounding rounding) {
    return bfp16::quantize(values, rounding, caller());
  });
  module.def("shuffle_bfp16",
             [](const Tensor& bytes, MatrixShape matrix, MatrixShape tile, bool undo) {
               return (undo ? bfp16::unshuffle : bfp16::shuffle)(bytes, matrix, tile, caller());
             });
  module.def("encode_q4nx", [](const Tensor& weights) { return q4nx::encode(weights, caller()); });
  module.def("decode_q4nx", [](const Tensor& blocks) { return q4nx::decode(blocks, caller()); });
  module.def("coded_row_bytes", [](std::int64_t weights, std::int64_t capacity) {
    return coded::row_bytes(weights, capacity, caller());
  });
  module.def("encode_coded_rows", [](const Tensor& weights, std::int64_t capacity) {
    return coded::encode_rows(weights, capacity, caller());
  });
  module.def("decode_coded_rows", [](const Tensor& rows, std::int64_t weights) {
    return coded::decode_rows(rows, weights, caller());
  });
}

}  // namespace ironsand::python
