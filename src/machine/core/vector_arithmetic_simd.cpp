// Plain loops, which the compiler vectorises once for each target. None rounds differently.

#include <functional>

#include "core/prefetch.hpp"
#include "kernels/simd/simd.hpp"
#include "machine/core/vector_ops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "machine/core/vector_arithmetic_simd.cpp"
#include <hwy/foreach_target.h>
// After the line above, which includes this file again for each target.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ironsand::machine::HWY_NAMESPACE {
namespace {

/// The type that arithmetic is done in: small unsigned integers would promote to `int`.
template <class T>
using Wide = std::conditional_t<
    std::is_same_v<T, bf16>, float,
    std::conditional_t<std::is_integral_v<T> && sizeof(T) < 4, std::uint32_t, T>>;

template <class T, class Op>
HWY_INLINE void map_some(T* __restrict result, const T* a, const T* b, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    result[i] = static_cast<T>(Op{}(Wide<T>{a[i]}, Wide<T>{b[i]}));
}

template <class T, class Op>
void map_lanes(std::byte* out, const std::byte* left, const std::byte* right, std::int64_t lanes) {
  auto* result = reinterpret_cast<T*>(out);
  const auto* a = reinterpret_cast<const T*>(left);
  const auto* b = reinterpret_cast<const T*>(right);
  constexpr std::int64_t line = cache_line_bytes / sizeof(T);
  std::int64_t i = 0;
  for (; i + line <= lanes; i += line) {
    prefetch_ahead(a + i);
    prefetch_ahead(b + i);
    map_some<T, Op>(result + i, a + i, b + i, line);
  }
  if (i < lanes) map_some<T, Op>(result + i, a + i, b + i, lanes - i);
}

template <class T>
VectorOp lanes_for(BinaryOp op) {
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

VectorOp choose_lanes(BinaryOp op, DType dtype) {
  if (dtype == DType::bf16) return lanes_for<bf16>(op);
  if (dtype == DType::f32) return lanes_for<float>(op);
  if (dtype == DType::f64) return lanes_for<double>(op);
  return with_unsigned(size_of(dtype), [&]<class T>(T) { return lanes_for<T>(op); });
}

}  // namespace
}  // namespace ironsand::machine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::machine {

HWY_EXPORT(choose_lanes);

VectorOp binary_lanes(BinaryOp op, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_lanes)(op, dtype);
}

}  // namespace ironsand::machine
#endif
