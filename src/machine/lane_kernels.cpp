#include "machine/lane_kernels.hpp"

#include <cstring>
#include <functional>

namespace ironsand::machine {
namespace {

/// The type that arithmetic is done in: small unsigned integers would promote to `int`.
template <class T>
using Wide = std::conditional_t<
    std::is_same_v<T, bf16>, float,
    std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, std::uint32_t, T>>;

template <class T, class Op>
void map_lanes(std::byte* out, const std::byte* left, const std::byte* right, std::int64_t lanes) {
  auto* __restrict result = reinterpret_cast<T*>(out);
  const auto* a = reinterpret_cast<const T*>(left);
  const auto* b = reinterpret_cast<const T*>(right);
  for (std::int64_t i = 0; i < lanes; ++i)
    result[i] = static_cast<T>(Op{}(Wide<T>{a[i]}, Wide<T>{b[i]}));
}

template <class From, class To>
void convert_lanes(std::byte* out, const std::byte* left, const std::byte*, std::int64_t lanes) {
  auto* __restrict result = reinterpret_cast<To*>(out);
  const auto* values = reinterpret_cast<const From*>(left);
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, and the sign must extend.
  for (std::int64_t i = 0; i < lanes; ++i) result[i] = static_cast<To>(values[i]);
}

template <class T>
LaneKernel lanes_for(BinaryOp op) {
  if (op == BinaryOp::add) return map_lanes<T, std::plus<>>;
  if (op == BinaryOp::subtract) return map_lanes<T, std::minus<>>;
  if (op == BinaryOp::multiply) return map_lanes<T, std::multiplies<>>;
  if constexpr (std::is_integral_v<T>) {
    if (op == BinaryOp::bit_and) return map_lanes<T, std::bit_and<>>;
    return op == BinaryOp::bit_or ? map_lanes<T, std::bit_or<>> : map_lanes<T, std::bit_xor<>>;
  } else {
    return map_lanes<T, std::divides<>>;
  }
}

/// Calls `action` with a value of the unsigned type of that size.
template <class Action>
auto with_unsigned(std::int64_t bytes, const Action& action) {
  if (bytes == 1) return action(std::uint8_t{});
  if (bytes == 2) return action(std::uint16_t{});
  return bytes == 4 ? action(std::uint32_t{}) : action(std::uint64_t{});
}

}  // namespace

LaneKernel binary_lanes(BinaryOp op, DType dtype) {
  if (dtype == DType::bf16) return lanes_for<bf16>(op);
  if (dtype == DType::f32) return lanes_for<float>(op);
  if (dtype == DType::f64) return lanes_for<double>(op);
  return with_unsigned(size_of(dtype), [&]<class T>(T) { return lanes_for<T>(op); });
}

LaneKernel cast_lanes(DType from, DType to) {
  return with_unsigned(size_of(from), [&]<class From>(From) {
    return with_unsigned(size_of(to), [&]<class To>(To) -> LaneKernel {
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
