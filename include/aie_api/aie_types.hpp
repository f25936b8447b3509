#pragma once

/// @file
/// The types of elements, the tags that give the type of an accumulator's lanes, and the core's
/// modes. The types and tags are global, as under the device's compiler.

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

/// A signed integer from -8 to 7. Alone it takes a byte, and in a vector half of one.
using int4 = aie::detail::nibble<true>;
/// An unsigned integer from 0 to 15. Alone it takes a byte, and in a vector half of one.
using uint4 = aie::detail::nibble<false>;
/// A complex number with the 16-bit integer members `real` and `imag`.
using cint16 = aie::detail::complex<int16>;
/// A complex number with the 32-bit integer members `real` and `imag`.
using cint32 = aie::detail::complex<int32>;
/// A complex number with the float members `real` and `imag`.
using cfloat = aie::detail::complex<float>;
/// A complex number with the bfloat16 members `real` and `imag`.
using cbfloat16 = aie::detail::complex<bfloat16>;

namespace aie::detail {
/// Under Peano a block's type has one byte. Kernels for Chess count on its having the whole block.
#ifdef IRONSAND_CHESS
inline constexpr bool has_whole_blocks = true;
#else
inline constexpr bool has_whole_blocks = false;
#endif
}  // namespace aie::detail

/// The element type of block floating point in which eight values share an exponent. A block takes
/// nine bytes of memory.
struct bfp16ebs8 {
  /// Only gives the type its size, which is one byte as under Peano, or a whole block in a kernel
  /// for Chess.
  uint8 bytes[aie::detail::has_whole_blocks ? 9 : 1];
};
/// The element type of block floating point in which sixteen values share an exponent. A block
/// takes 17 bytes of memory.
struct bfp16ebs16 {
  /// Only gives the type its size, which is one byte as under Peano, or a whole block in a kernel
  /// for Chess.
  uint8 bytes[aie::detail::has_whole_blocks ? 17 : 1];
};

/// Asks for integer lanes of at least 16 bits, and gets 32.
using acc16 = aie::detail::accumulator_tag<int32_t, 1, 16>;
/// Asks for integer lanes of at least 24 bits, and gets 32.
using acc24 = aie::detail::accumulator_tag<int32_t, 1, 24>;
/// Asks for integer lanes of 32 bits.
using acc32 = aie::detail::accumulator_tag<int32_t, 1, 32>;
/// Asks for integer lanes of at least 40 bits, and gets 64.
using acc40 = aie::detail::accumulator_tag<int64_t, 1, 40>;
/// Asks for integer lanes of at least 48 bits, and gets 64.
using acc48 = aie::detail::accumulator_tag<int64_t, 1, 48>;
/// Asks for integer lanes of at least 56 bits, and gets 64.
using acc56 = aie::detail::accumulator_tag<int64_t, 1, 56>;
/// Asks for integer lanes of 64 bits.
using acc64 = aie::detail::accumulator_tag<int64_t, 1, 64>;
/// Asks for complex lanes with parts of at least 32 bits, and gets 64.
using cacc32 = aie::detail::accumulator_tag<int64_t, 2, 32>;
/// Asks for complex lanes with parts of at least 48 bits, and gets 64.
using cacc48 = aie::detail::accumulator_tag<int64_t, 2, 48>;
/// Asks for complex lanes with parts of 64 bits.
using cacc64 = aie::detail::accumulator_tag<int64_t, 2, 64>;
/// Asks for lanes that are 32-bit floats.
using accfloat = aie::detail::accumulator_tag<float, 1, 32>;
/// Asks for complex lanes whose parts are 32-bit floats.
using caccfloat = aie::detail::accumulator_tag<float, 2, 32>;
/// Lets the factors choose the accumulator: `accfloat` for floats, `acc32` for real integers of up
/// to 16 bits, and otherwise 64-bit lanes.
struct accauto {};

namespace aie {

/// How a core rounds when it narrows a value. The numbers are the device's own, because kernels
/// also pass modes as plain numbers.
enum class rounding_mode : unsigned {
  floor = 0,            ///< Toward minus infinity. A core starts in this mode.
  ceil = 1,             ///< Toward plus infinity.
  symmetric_floor = 2,  ///< Toward zero.
  symmetric_ceil = 3,   ///< Away from zero.
  negative_inf = 8,     ///< To nearest, with ties toward minus infinity.
  positive_inf = 9,     ///< To nearest, with ties toward plus infinity.
  symmetric_zero = 10,  ///< To nearest, with ties toward zero.
  symmetric_inf = 11,   ///< To nearest, with ties away from zero.
  conv_even = 12,       ///< To nearest, with ties to the even neighbour.
  conv_odd = 13,        ///< To nearest, with ties to the odd neighbour.
};

/// What a core does when it narrows an integer that does not fit the smaller type.
enum class saturation_mode : unsigned {
  none = 0,       ///< Keeps the low bits, so the value wraps. A core starts in this mode.
  saturate = 1,   ///< Clamps to the range of the type.
  truncate = 1,   ///< An older name for `saturate`.
  symmetric = 3,  ///< Clamps a signed value to plus or minus the type's maximum.
};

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

/// Lets a unit test compare a mode with the one in `ironsand::this_core()`.
constexpr bool operator==(rounding_mode a, ironsand::Rounding b) {
  return a == detail::device_mode(b);
}
constexpr bool operator==(saturation_mode a, ironsand::Saturation b) {
  return a == detail::device_mode(b);
}

/// The same on NPU1 and NPU2. Kernels test it to tell these from the first generation of AI
/// Engines.
#define AIE_API_PLATFORM_VERSION 200
/// Is 200 in a build for NPU1, and 210 in one for NPU2.
#define AIE_API_ML_VERSION (__AIE_ARCH__ * 10)

/// Tells a kernel at compile time which device it is being built for.
struct arch {
  /// The models of AI Engine, numbered as in `__AIE_ARCH__`.
  enum ArchVersion : unsigned {
    AIE = 10,     ///< The first model, which no NPU has.
    AIE_ML = 20,  ///< The model in NPU1.
    XDNA_2 = 21,  ///< The model in NPU2.
  };
  /// The groups of models that have similar instructions.
  enum ArchGeneration : unsigned {
    Gen1 = 1,  ///< Only the first model.
    Gen2 = 2,  ///< Both NPU1 and NPU2.
  };
  /// The model that this kernel is being built for.
  static constexpr ArchVersion version = detail::is_npu2 ? XDNA_2 : AIE_ML;
  /// The group that this model belongs to, which is `Gen2` for both NPUs.
  static constexpr ArchGeneration generation = Gen2;

  /// Returns whether the target is any of these models or generations, as in
  /// `arch::is(arch::XDNA_2)`.
  template <class... Choices>
  static constexpr bool is(Choices... choices) {
    return ((unsigned{choices} == version || unsigned{choices} == generation) || ...);
  }
};

/// The lowest number of bits by which the device can shift as it narrows an accumulator.
constexpr int min_shift = -4;
/// The highest number of bits by which the device can shift as it narrows an accumulator.
constexpr int max_shift = 59;

/// An alignment in bytes that suits any vector. Declare arrays with
/// `alignas(aie::vector_decl_align)`.
constexpr unsigned vector_decl_align = detail::is_npu2 ? 64 : 32;

}  // namespace aie

/// Gives the limits of `bfloat16`. It is a partial specialisation so that it yields to a standard
/// library that has its own.
template <class T>
  requires std::is_same_v<T, bfloat16>
struct std::numeric_limits<T> : std::numeric_limits<float> {
  /// The bits of precision, with the hidden one.
  static constexpr int digits = 8;
  /// How many decimal digits always survive a conversion to this type.
  static constexpr int digits10 = 2;
  /// How many decimal digits tell any two values apart.
  static constexpr int max_digits10 = 4;
  /// False, since IEEE 754 does not define this format.
  static constexpr bool is_iec559 = false;
  /// Returns the least positive normal number, 2^-126.
  static constexpr T min() { return of(0x0080); }
  /// Returns the greatest finite number, about 3.39e38.
  static constexpr T max() { return of(0x7f7f); }
  /// Returns the most negative finite number.
  static constexpr T lowest() { return of(0xff7f); }
  /// Returns the distance from 1 to the next number, 2^-7.
  static constexpr T epsilon() { return of(0x3c00); }
  /// Returns 0.5, the greatest error of rounding to nearest in units of the last place.
  static constexpr T round_error() { return of(0x3f00); }
  /// Returns the positive value beyond all finite ones.
  static constexpr T infinity() { return of(0x7f80); }
  /// Returns the usual NaN, whose bits are 0x7fc0.
  static constexpr T quiet_NaN() { return of(0x7fc0); }
  /// Returns a NaN whose quiet bit is clear.
  static constexpr T signaling_NaN() { return of(0x7fa0); }
  /// Returns the least positive number, which vector arithmetic takes as zero.
  static constexpr T denorm_min() { return of(0x0001); }

 private:
  static constexpr T of(uint16 bits) { return __builtin_bit_cast(T, bits); }
};
