#pragma once

// Element types, accumulator tags and the core's modes.

#include <limits>
#include <type_traits>

#include "detail/core.hpp"

namespace aie::detail {

/// One 4-bit number. It takes a byte alone, and half of one in a vector or in memory.
template <bool is_signed>
struct nibble {
  nibble() = default;
  constexpr nibble(int value) : bits(static_cast<uint8>(value & 15)) {}
  constexpr operator int() const { return is_signed ? ((bits & 15) ^ 8) - 8 : bits & 15; }
  uint8 bits;
};

template <class Part>
struct alignas(2 * sizeof(Part)) complex {
  complex() = default;
  constexpr complex(Part real_part, Part imaginary_part = Part(0))
      : real(real_part), imag(imaginary_part) {}
  template <class Real, class Imaginary>
  constexpr complex(Real real_part, Imaginary imaginary_part)
      : real(static_cast<Part>(real_part)), imag(static_cast<Part>(imaginary_part)) {}
  constexpr bool operator==(const complex& other) const {
    return real == other.real && imag == other.imag;
  }
  Part real;
  Part imag;
};

template <class Lane, unsigned Parts, unsigned AskedBits>
struct accumulator_tag {};

}  // namespace aie::detail

using int4 = aie::detail::nibble<true>;
using uint4 = aie::detail::nibble<false>;
using cint16 = aie::detail::complex<int16>;
using cint32 = aie::detail::complex<int32>;
using cfloat = aie::detail::complex<float>;
using cbfloat16 = aie::detail::complex<bfloat16>;

/// Eight values take nine bytes, but a pointer moves by one, as under the device's compiler.
struct bfp16ebs8 {
  uint8 byte;
};

// A tag asks for at least so many bits, and the device gives 32 or 64.
using acc16 = aie::detail::accumulator_tag<int32_t, 1, 16>;
using acc24 = aie::detail::accumulator_tag<int32_t, 1, 24>;
using acc32 = aie::detail::accumulator_tag<int32_t, 1, 32>;
using acc40 = aie::detail::accumulator_tag<int64_t, 1, 40>;
using acc48 = aie::detail::accumulator_tag<int64_t, 1, 48>;
using acc56 = aie::detail::accumulator_tag<int64_t, 1, 56>;
using acc64 = aie::detail::accumulator_tag<int64_t, 1, 64>;
using cacc32 = aie::detail::accumulator_tag<int64_t, 2, 32>;
using cacc48 = aie::detail::accumulator_tag<int64_t, 2, 48>;
using cacc64 = aie::detail::accumulator_tag<int64_t, 2, 64>;
using accfloat = aie::detail::accumulator_tag<float, 1, 32>;
using caccfloat = aie::detail::accumulator_tag<float, 2, 32>;
/// The default for the operands' types.
struct accauto {};

namespace aie {

using rounding_mode = ironsand::Rounding;
using saturation_mode = ironsand::Saturation;

/// Enough for any vector.
constexpr unsigned vector_decl_align = detail::is_npu2 ? 64 : 32;

}  // namespace aie

// A partial specialisation, so that it yields to a library that has its own.
template <class T>
  requires std::is_same_v<T, bfloat16>
struct std::numeric_limits<T> : std::numeric_limits<float> {
  static constexpr int digits = 8;
  static constexpr int digits10 = 2;
  static constexpr int max_digits10 = 4;
  static constexpr bool is_iec559 = false;
  static constexpr T min() { return of(0x0080); }
  static constexpr T max() { return of(0x7f7f); }
  static constexpr T lowest() { return of(0xff7f); }
  static constexpr T epsilon() { return of(0x3c00); }
  static constexpr T round_error() { return of(0x3f00); }
  static constexpr T infinity() { return of(0x7f80); }
  static constexpr T quiet_NaN() { return of(0x7fc0); }
  static constexpr T signaling_NaN() { return of(0x7fa0); }
  static constexpr T denorm_min() { return of(0x0001); }

 private:
  static constexpr T of(uint16 bits) { return __builtin_bit_cast(T, bits); }
};
