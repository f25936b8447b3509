#pragma once

// These are the device compiler's own vector types, and the intrinsics that each of them has. Here
// they are the same types as `aie::vector` and `aie::accum`.

#include "block_vector.hpp"

namespace aie::detail {

template <Register R, class Value>
IRONSAND_INLINE R filled(Value value) {
  if constexpr (Vector<Value>) {
    return value.template grow_replicate<R::size()>();
  } else if constexpr (Vector<R>) {
    return as_vector<R>(value);
  } else {
    return from_lanes<R>(splat<R::size()>(static_cast<lane_of<typename R::value_type>>(value)));
  }
}

}  // namespace aie::detail

// Every function is a template, so that a type that a kernel does not use costs nothing to build.
#define IRONSAND_NATIVE(Kind, T, count)                                                   \
  using v##count##T = aie::Kind<T, count>;                                                \
  template <class R = v##count##T>                                                        \
  IRONSAND_INLINE R undef_v##count##T() {                                                 \
    return R{};                                                                           \
  }                                                                                       \
  template <class R = v##count##T>                                                        \
  IRONSAND_INLINE R broadcast_zero_to_v##count##T() {                                     \
    return R{};                                                                           \
  }                                                                                       \
  template <class R = v##count##T>                                                        \
  IRONSAND_INLINE R broadcast_one_to_v##count##T() {                                      \
    return aie::detail::filled<R>(1);                                                     \
  }                                                                                       \
  template <class R = v##count##T, class Value>                                           \
  IRONSAND_INLINE R broadcast_to_v##count##T(Value value) {                               \
    return aie::detail::filled<R>(value);                                                 \
  }                                                                                       \
  template <unsigned Whole>                                                               \
  IRONSAND_INLINE auto extract_v##count##T(const aie::Kind<T, Whole>& whole, int index) { \
    return aie::detail::part_at<count, aie::Kind, T, Whole>(whole, index);                \
  }                                                                                       \
  template <unsigned Part>                                                                \
  IRONSAND_INLINE auto set_v##count##T(int index, const aie::Kind<T, Part>& part) {       \
    return part.template grow<count>(index);                                              \
  }

#define IRONSAND_NATIVE_VECTOR(T, count)                                                   \
  IRONSAND_NATIVE(vector, T, count)                                                        \
  template <class Tag>                                                                     \
  IRONSAND_INLINE auto to_v##count##T(const aie::accum<Tag, count>& from, int shift = 0) { \
    return from.template to_vector<T>(shift);                                              \
  }

#define IRONSAND_NATIVE_ACCUM(Tag, count)                                                    \
  IRONSAND_NATIVE(accum, Tag, count)                                                         \
  template <class T, class R = v##count##Tag>                                                \
  IRONSAND_INLINE R ups_to_v##count##Tag(const aie::vector<T, count>& from, int shift = 0) { \
    return R(from, shift);                                                                   \
  }

#define IRONSAND_NATIVE_SIZES(Declare, T, a, b, c, d) \
  Declare(T, a) Declare(T, b) Declare(T, c) Declare(T, d)

// clang-format off
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int4, 32, 64, 128, 256)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint4, 32, 64, 128, 256)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int8, 16, 32, 64, 128)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint8, 16, 32, 64, 128)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int16, 8, 16, 32, 64)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint16, 8, 16, 32, 64)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, bfloat16, 8, 16, 32, 64)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int32, 4, 8, 16, 32)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint32, 4, 8, 16, 32)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, float, 4, 8, 16, 32)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, cint16, 4, 8, 16, 32)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, cint32, 2, 4, 8, 16)
IRONSAND_NATIVE_VECTOR(int16, 4)
IRONSAND_NATIVE_VECTOR(bfloat16, 4)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, acc32, 8, 16, 32, 64)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, acc64, 4, 8, 16, 32)
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, accfloat, 8, 16, 32, 64)
// clang-format on

#undef IRONSAND_NATIVE_SIZES
#undef IRONSAND_NATIVE_ACCUM
#undef IRONSAND_NATIVE_VECTOR
#undef IRONSAND_NATIVE

using v64bfp16ebs8 = aie::block_vector<bfp16ebs8, 64>;
using v64bfp16ebs16 = aie::block_vector<bfp16ebs16, 64>;
using v128bfp16ebs16 = aie::block_vector<bfp16ebs16, 128>;
using v128bfp16ebs8 = aie::block_vector<bfp16ebs8, 128>;

template <unsigned N>
  requires(N == 64)
IRONSAND_INLINE auto to_v64bfp16ebs8(const aie::accum<accfloat, N>& from) {
  return from.template to_vector<bfp16ebs8>();
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define IRONSAND_BROADCAST(suffix, R)                      \
  template <class Result = R>                              \
  IRONSAND_INLINE Result broadcast_zero_##suffix() {       \
    return Result{};                                       \
  }                                                        \
  template <class Result = R, class Value>                 \
  IRONSAND_INLINE Result broadcast_##suffix(Value value) { \
    return aie::detail::filled<Result>(value);             \
  }
IRONSAND_BROADCAST(s8, v64int8)
IRONSAND_BROADCAST(u8, v64uint8)
IRONSAND_BROADCAST(s16, v32int16)
IRONSAND_BROADCAST(u16, v32uint16)
IRONSAND_BROADCAST(s32, v16int32)
IRONSAND_BROADCAST(u32, v16uint32)
IRONSAND_BROADCAST(bfloat16, v32bfloat16)
IRONSAND_BROADCAST(float, v16float)
#undef IRONSAND_BROADCAST
// NOLINTEND(bugprone-macro-parentheses)
