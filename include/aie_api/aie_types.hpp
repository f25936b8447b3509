#pragma once

// These are the types of elements, the tags of accumulators and the core's modes. The types are
// global, as under the device's compiler.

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

namespace aie::detail {
/// Under Peano a block's type has one byte. Kernels for Chess count on its having the whole block.
#ifdef IRONSAND_CHESS
inline constexpr bool has_whole_blocks = true;
#else
inline constexpr bool has_whole_blocks = false;
#endif
}  // namespace aie::detail

/// Eight values in nine bytes.
struct bfp16ebs8 {
  uint8 bytes[aie::detail::has_whole_blocks ? 9 : 1];
};
/// Sixteen values in 17 bytes.
struct bfp16ebs16 {
  uint8 bytes[aie::detail::has_whole_blocks ? 17 : 1];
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

// The modes have the device's own numbers, because kernels pass them as numbers too.
enum class rounding_mode : unsigned {
  floor = 0,
  ceil = 1,
  symmetric_floor = 2,
  symmetric_ceil = 3,
  negative_inf = 8,
  positive_inf = 9,
  symmetric_zero = 10,
  symmetric_inf = 11,
  conv_even = 12,
  conv_odd = 13,
};

/// `truncate` is an older name.
enum class saturation_mode : unsigned { none = 0, saturate = 1, truncate = 1, symmetric = 3 };

namespace detail {

/// In the order of `ironsand::Rounding`.
inline constexpr rounding_mode rounding_modes[] = {
    rounding_mode::floor,          rounding_mode::ceil,           rounding_mode::symmetric_floor,
    rounding_mode::symmetric_ceil, rounding_mode::positive_inf,   rounding_mode::negative_inf,
    rounding_mode::symmetric_inf,  rounding_mode::symmetric_zero, rounding_mode::conv_even,
    rounding_mode::conv_odd};

constexpr rounding_mode device_mode(ironsand::Rounding mode) {
  return rounding_modes[static_cast<unsigned>(mode)];
}
constexpr saturation_mode device_mode(ironsand::Saturation mode) {
  return mode == ironsand::Saturation::symmetric ? saturation_mode::symmetric
                                                 : static_cast<saturation_mode>(mode);
}

}  // namespace detail

// A unit test may compare a mode with the state of its core.
constexpr bool operator==(rounding_mode a, ironsand::Rounding b) {
  return a == detail::device_mode(b);
}
constexpr bool operator==(saturation_mode a, ironsand::Saturation b) {
  return a == detail::device_mode(b);
}

#define AIE_API_PLATFORM_VERSION 200
#define AIE_API_ML_VERSION (__AIE_ARCH__ * 10)

/// The device that the kernel is being built for.
struct arch {
  enum ArchVersion : unsigned { AIE = 10, AIE_ML = 20, XDNA_2 = 21 };
  enum ArchGeneration : unsigned { Gen1 = 1, Gen2 = 2 };
  static constexpr ArchVersion version = detail::is_npu2 ? XDNA_2 : AIE_ML;
  static constexpr ArchGeneration generation = Gen2;

  /// Whether it is any of these versions or generations.
  template <class... Choices>
  static constexpr bool is(Choices... choices) {
    return ((unsigned{choices} == version || unsigned{choices} == generation) || ...);
  }
};

/// The range of a shift into or out of an accumulator.
constexpr int min_shift = -4;
constexpr int max_shift = 59;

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
