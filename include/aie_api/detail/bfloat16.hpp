#pragma once

// This is `bfloat16` as a scalar. The device narrows one with its vector instruction, so a value
// rounds in the core's mode, unless it is a constant, which the compiler rounds to nearest.

#include "round_bfloat16.h"

#if (defined(__clang__) && __clang_major__ >= 17) || defined(__BFLT16_MANT_DIG__)
#define IRONSAND_BUILTIN_BFLOAT16 1
/// A float with 8 bits of precision. A value is rounded to it in the core's mode, unless it is a
/// constant.
typedef __bf16 bfloat16;  // NOLINT(modernize-use-using): C includes this too.
#endif

#ifdef IRONSAND_LOADED_KERNEL
// The mode is the first byte of the core's state, whose type C cannot see.
extern const unsigned char* ironsand_core_bytes __asm__("ironsand_core");
#define IRONSAND_CORE_ROUNDING (*ironsand_core_bytes)
#elif defined(__cplusplus)
#include "../../ironsand/core/core_context.hpp"
/// Outside a design, each thread is a core.
inline thread_local ironsand::CoreContext ironsand_thread_core;
#define IRONSAND_CORE_ROUNDING static_cast<unsigned>(ironsand_thread_core.rounding)
#else
// C alone has no way to leave the mode that a core starts in.
#define IRONSAND_CORE_ROUNDING 0
#endif

#ifdef IRONSAND_BUILTIN_BFLOAT16

// The compiler calls these to narrow. A bfloat16 comes back in the low half of a float's register.
#ifdef __cplusplus
#define IRONSAND_RUNTIME_FUNCTION extern "C" __attribute__((used, visibility("hidden"))) inline
#else
#define IRONSAND_RUNTIME_FUNCTION __attribute__((weak, visibility("hidden")))
#endif
IRONSAND_RUNTIME_FUNCTION float __truncsfbf2(float number_) {
  const uint32_t bits_ = ironsand_round_bfloat16(number_, IRONSAND_CORE_ROUNDING);
  return IRONSAND_BITS_OF(float, bits_);
}
IRONSAND_RUNTIME_FUNCTION float __truncdfbf2(double number_) {
  return __truncsfbf2(ironsand_odd_float(number_));
}

#elif defined(__cplusplus)

#include <type_traits>

// With another bfloat16 or an integer the result is a bfloat16; with a float, the built-in
// operator applies.
#define IRONSAND_BFLOAT16_OPERATOR(op)                                             \
  template <class Left_, class Right_>                                             \
    requires(stays_narrow<Left_> && stays_narrow<Right_>)                          \
  friend IRONSAND_AT_CALLER constexpr bfloat16 operator op(const Left_& left_,     \
                                                           const Right_& right_) { \
    return float(bfloat16(left_)) op float(bfloat16(right_));                      \
  }                                                                                \
  template <class Right_>                                                          \
  constexpr bfloat16& operator op##=(const Right_ & right_) {                      \
    return *this = *this op right_;                                                \
  }

/// For a compiler that has no such type. It cannot stand beside a float in `?:`, and it knows a
/// constant only where the compiler has found one.
class bfloat16 {
  template <class Number_>
  static constexpr bool stays_narrow =
      std::is_same_v<Number_, bfloat16> || std::is_integral_v<Number_>;

 public:
  bfloat16() = default;
  template <class Number_>
    requires std::is_arithmetic_v<Number_>
  IRONSAND_AT_CALLER constexpr bfloat16(Number_ number_)
      : bits_(__builtin_is_constant_evaluated() || __builtin_constant_p(number_)
                  ? ironsand_nearest_bfloat16(static_cast<double>(number_))
                  : ironsand_round_bfloat16(ironsand_odd_float(static_cast<double>(number_)),
                                            IRONSAND_CORE_ROUNDING)) {}
  constexpr operator float() const { return __builtin_bit_cast(float, uint32_t{bits_} << 16); }

  constexpr bfloat16 operator-() const {
    return __builtin_bit_cast(bfloat16, static_cast<uint16_t>(bits_ ^ 0x8000U));
  }
  IRONSAND_BFLOAT16_OPERATOR(+)
  IRONSAND_BFLOAT16_OPERATOR(-)
  IRONSAND_BFLOAT16_OPERATOR(*)
  IRONSAND_BFLOAT16_OPERATOR(/)

 private:
  uint16_t bits_;
};

#undef IRONSAND_BFLOAT16_OPERATOR

#endif
