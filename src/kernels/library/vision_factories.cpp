#include "ironsand/kernels/vision.hpp"

#include "kernels/library/factory.hpp"

namespace ironsand::kernels {
namespace {

/// Lines of one type, the width, and then `settings`.
Kernel line_kernel(const Factory& factory, const std::string& stem, std::int64_t width, DType dtype,
                   int lines, const std::vector<DType>& settings = {}) {
  std::vector parameters(lines, factory.array(dtype, {width}));
  parameters.push_back({DType::i32});
  for (const DType setting : settings) parameters.push_back({setting});
  return factory.kernel(stem + "Line", stem + ".cc", parameters, 0,
                        {factory.bit_width_flag(dtype)});
}

Kernel colour_kernel(const std::string& name, std::int64_t width, int in_bytes, int out_bytes,
                     Location where) {
  const Factory factory(name, where);
  return factory.kernel(
      name + "Line", name + ".cc",
      {factory.array(DType::u8, {width, in_bytes}), factory.array(DType::u8, {width, out_bytes})},
      1);
}

}  // namespace

Kernel threshold(std::int64_t width, DType dtype, Location where) {
  const DType level = dtype == DType::i32 ? dtype : DType::i16;
  return line_kernel({"threshold", where}, "threshold", width, dtype, 2, {level, level, DType::i8});
}

Kernel bitwise_or(std::int64_t width, DType dtype, Location where) {
  return line_kernel({"bitwise_or", where}, "bitwiseOR", width, dtype, 3);
}

Kernel bitwise_and(std::int64_t width, DType dtype, Location where) {
  return line_kernel({"bitwise_and", where}, "bitwiseAND", width, dtype, 3);
}

Kernel add_weighted(std::int64_t width, DType dtype, Location where) {
  const DType gamma = dtype == DType::u8 ? DType::i8 : dtype;
  return line_kernel({"add_weighted", where}, "addWeighted", width, dtype, 3,
                     {DType::i16, DType::i16, gamma});
}

Kernel gray2rgba(std::int64_t width, Location where) {
  return colour_kernel("gray2rgba", width, 1, 4, where);
}
Kernel rgba2gray(std::int64_t width, Location where) {
  return colour_kernel("rgba2gray", width, 4, 1, where);
}
Kernel rgba2hue(std::int64_t width, Location where) {
  return colour_kernel("rgba2hue", width, 4, 1, where);
}

Kernel filter2d(std::int64_t width, Location where) {
  const Factory factory("filter2d", where);
  const Type line = factory.array(DType::u8, {width});
  return factory.kernel("filter2dLine", "filter2d.cc",
                        {line, line, line, line, {DType::i32}, {DType::i16, {3, 3}}});
}

}  // namespace ironsand::kernels
