#include "ironsand/core/type.hpp"

#include "core/fail.hpp"

namespace ironsand {

std::int64_t size_of(DType dtype) { return detail::row_of(dtype).bytes; }

std::string_view name_of(DType dtype) { return detail::row_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (std::size_t i = 0; i < detail::dtype_rows.size(); ++i) {
    if (detail::dtype_rows[i].name == name) return static_cast<DType>(i);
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
