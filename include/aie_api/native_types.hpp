#pragma once

/// @file
/// The vector types that the device's compiler has built in, such as `v16int32`, and the intrinsics
/// that go with each. Here they are the same types as `aie::vector` and `aie::accum`.
///
/// Each type has these functions, shown for `v16int32`:
/// - `undef_v16int32()` gives lanes that are undefined on the device, and zero here.
/// - `broadcast_to_v16int32(x)` fills every lane with a number, or repeats a smaller vector.
/// - `broadcast_zero_to_v16int32()` and `broadcast_one_to_v16int32()` fill every lane with 0 or 1.
/// - `extract_v16int32(whole, index)` takes a part out of a larger register.
/// - `set_v16int32(index, part)` puts a smaller register into an otherwise undefined one.
///
/// A vector type also has `to_v16int32(accumulator, shift)`, which narrows. An accumulator type has
/// `ups_to_v16acc32(vector, shift)`, which widens.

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
/// The vectors `v32int4` to `v256int4`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int4, 32, 64, 128, 256)
/// The vectors `v32uint4` to `v256uint4`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint4, 32, 64, 128, 256)
/// The vectors `v16int8` to `v128int8`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int8, 16, 32, 64, 128)
/// The vectors `v16uint8` to `v128uint8`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint8, 16, 32, 64, 128)
/// The vectors `v8int16` to `v64int16`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int16, 8, 16, 32, 64)
/// The vectors `v8uint16` to `v64uint16`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint16, 8, 16, 32, 64)
/// The vectors `v8bfloat16` to `v64bfloat16`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, bfloat16, 8, 16, 32, 64)
/// The vectors `v4int32` to `v32int32`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, int32, 4, 8, 16, 32)
/// The vectors `v4uint32` to `v32uint32`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, uint32, 4, 8, 16, 32)
/// The vectors `v4float` to `v32float`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, float, 4, 8, 16, 32)
/// The complex vectors `v4cint16` to `v32cint16`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, cint16, 4, 8, 16, 32)
/// The complex vectors `v2cint32` to `v16cint32`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_VECTOR, cint32, 2, 4, 8, 16)
/// The vector `v4int16`, which has only 64 bits, with its intrinsics.
IRONSAND_NATIVE_VECTOR(int16, 4)
/// The vector `v4bfloat16`, which has only 64 bits, with its intrinsics.
IRONSAND_NATIVE_VECTOR(bfloat16, 4)
/// The accumulators `v8acc32` to `v64acc32`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, acc32, 8, 16, 32, 64)
/// The accumulators `v4acc64` to `v32acc64`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, acc64, 4, 8, 16, 32)
/// The accumulators `v8accfloat` to `v64accfloat`, with their intrinsics.
IRONSAND_NATIVE_SIZES(IRONSAND_NATIVE_ACCUM, accfloat, 8, 16, 32, 64)
// clang-format on

#undef IRONSAND_NATIVE_SIZES
#undef IRONSAND_NATIVE_ACCUM
#undef IRONSAND_NATIVE_VECTOR
#undef IRONSAND_NATIVE

/// 64 values in block floating point, as eight blocks of eight.
using v64bfp16ebs8 = aie::block_vector<bfp16ebs8, 64>;
/// 64 values in block floating point, as four blocks of sixteen.
using v64bfp16ebs16 = aie::block_vector<bfp16ebs16, 64>;
/// 128 values in block floating point, as eight blocks of sixteen.
using v128bfp16ebs16 = aie::block_vector<bfp16ebs16, 128>;
/// 128 values in block floating point, as sixteen blocks of eight.
using v128bfp16ebs8 = aie::block_vector<bfp16ebs8, 128>;

/// Encodes 64 floats as eight blocks, rounding in the core's mode.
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
/// `broadcast_s8` fills a `v64int8` with a number, and `broadcast_zero_s8` with 0.
IRONSAND_BROADCAST(s8, v64int8)
/// `broadcast_u8` fills a `v64uint8` with a number, and `broadcast_zero_u8` with 0.
IRONSAND_BROADCAST(u8, v64uint8)
/// `broadcast_s16` fills a `v32int16` with a number, and `broadcast_zero_s16` with 0.
IRONSAND_BROADCAST(s16, v32int16)
/// `broadcast_u16` fills a `v32uint16` with a number, and `broadcast_zero_u16` with 0.
IRONSAND_BROADCAST(u16, v32uint16)
/// `broadcast_s32` fills a `v16int32` with a number, and `broadcast_zero_s32` with 0.
IRONSAND_BROADCAST(s32, v16int32)
/// `broadcast_u32` fills a `v16uint32` with a number, and `broadcast_zero_u32` with 0.
IRONSAND_BROADCAST(u32, v16uint32)
/// `broadcast_bfloat16` fills a `v32bfloat16` with a number, and `broadcast_zero_bfloat16` with 0.
IRONSAND_BROADCAST(bfloat16, v32bfloat16)
/// `broadcast_float` fills a `v16float` with a number, and `broadcast_zero_float` with 0.
IRONSAND_BROADCAST(float, v16float)
#undef IRONSAND_BROADCAST
// NOLINTEND(bugprone-macro-parentheses)
