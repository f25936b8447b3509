#include "core/value_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>

namespace ironsand {
namespace {

struct ArrayPrinter {
  void print(std::size_t axis, const std::byte* data) {
    if (axis == type.shape.size()) {
      text += number_text(type.dtype, load_scalar(type.dtype, data));
      return;
    }
    const bool is_row = axis + 1 == type.shape.size();
    const std::string gap = is_row ? " " : "\n" + std::string(axis + 1, ' ');
    const std::int64_t size = type.shape[axis], ends = is_row ? 8 : 3;
    text += '[';
    for (std::int64_t i = 0; i < size; ++i) {
      if (i > 0) text += gap;
      if (shows_only_ends && i == ends && size > 2 * ends) {
        text += "..." + gap;
        i = size - ends;
      }
      print(axis + 1, data + i * strides[axis] * size_of(type.dtype));
    }
    text += ']';
  }

  const Type& type;
  const Shape& strides;
  bool shows_only_ends;
  std::string text = {};
};

}  // namespace

std::string number_text(DType dtype, Scalar value) {
  if (dtype == DType::i1) return value.integer != 0 ? "True" : "False";
  if (is_unsigned(dtype)) return std::to_string(static_cast<std::uint64_t>(value.integer));
  if (!is_float(dtype)) return std::to_string(value.integer);
  // A whole number is shown whole: 1024, although 1020 would name the same bfloat16.
  const bool is_whole = value.real == std::floor(value.real) && std::abs(value.real) < 1e9;
  for (int digits = 1; digits < 17 && !is_whole; ++digits) {
    const double shorter = std::strtod(fmt::format("{:.{}g}", value.real, digits).c_str(), nullptr);
    if (round_to(dtype, shorter) == value.real) return fmt::format("{}", shorter);
  }
  return fmt::format("{}", value.real);
}

std::string array_text(const Type& type, const std::byte* data, Shape strides, std::int64_t most) {
  if (strides.empty()) {
    strides.assign(type.shape.size(), 1);
    for (std::size_t axis = strides.size(); axis > 1; --axis)
      strides[axis - 2] = strides[axis - 1] * type.shape[axis - 1];
  }
  ArrayPrinter printer{type, strides, type.elements() > most};
  printer.print(0, data);
  return std::move(printer.text);
}

}  // namespace ironsand
