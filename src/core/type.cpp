#include "ironsand/core/type.hpp"

#include <array>

#include "core/fail.hpp"

namespace ironsand {
namespace {

struct DTypeRow {
  std::string_view name;
  std::int64_t bytes;
};

constexpr std::array<DTypeRow, 16> dtype_rows = {{
    {"bool", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"float16", 2},
    {"bfloat16", 2},
    {"float32", 4},
    {"float64", 8},
    {"index", 8},
    {"v8bfp16ebs8", 9},
    {"v16bfp16ebs16", 17},
}};

}  // namespace

std::int64_t size_of(DType dtype) { return dtype_rows[static_cast<std::size_t>(dtype)].bytes; }

std::string_view name_of(DType dtype) { return dtype_rows[static_cast<std::size_t>(dtype)].name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t i = 0; i < dtype_rows.size(); ++i) {
    if (dtype_rows[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

std::int64_t elements_of(const Shape& shape) {
  std::int64_t elements = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) {
      reject(Location::unknown(), "the shape ({}) has a negative extent", fmt::join(shape, ", "));
    }
    if (__builtin_mul_overflow(elements, extent, &elements) || elements > max_elements) {
      reject(Location::unknown(), "the shape ({}) has more than 2^48 elements",
             fmt::join(shape, ", "));
    }
  }
  return elements;
}

std::string Type::text() const {
  if (is_scalar()) return std::string(name_of(dtype));
  return fmt::format("{}[{}]", name_of(dtype), fmt::join(shape, ", "));
}

}  // namespace ironsand
