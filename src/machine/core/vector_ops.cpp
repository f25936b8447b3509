#include "machine/core/vector_ops.hpp"

#include <cstring>
#include <type_traits>

namespace ironsand::machine {
namespace {

template <class From, class To>
void convert_lanes(std::byte* out, const std::byte* left, const std::byte*, std::int64_t lanes) {
  auto* __restrict result = reinterpret_cast<To*>(out);
  const auto* values = reinterpret_cast<const From*>(left);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, and the sign must extend.
  for (std::int64_t i = 0; i < lanes; ++i) result[i] = static_cast<To>(values[i]);
}

}  // namespace

VectorOp cast_lanes(DType from, DType to) {
  return with_unsigned(size_of(from), [&]<class From>(From) {
    return with_unsigned(size_of(to), [&]<class To>(To) -> VectorOp {
      return is_unsigned(from) ? convert_lanes<From, To>
                               : convert_lanes<std::make_signed_t<From>, To>;
    });
  });
}

void copy_lanes(std::byte* to, std::int64_t to_stride, const std::byte* from,
                std::int64_t from_stride, std::int64_t lanes, std::int64_t bytes) {
  if (to_stride == 1 && from_stride == 1) {
    std::memmove(to, from, lanes * bytes);
    return;
  }
  with_unsigned(bytes, [&]<class T>(T) {
    auto* target = reinterpret_cast<T*>(to);
    const auto* source = reinterpret_cast<const T*>(from);
    if (to_stride == 1 && from_stride == 0) {
      const T value = *source;
      for (std::int64_t i = 0; i < lanes; ++i) target[i] = value;
    } else {
      for (std::int64_t i = 0; i < lanes; ++i) target[i * to_stride] = source[i * from_stride];
    }
  });
}

}  // namespace ironsand::machine
