// The instructions that the matrix product can be built on. Each multiplies 32-bit words that hold
// one, two or four neighbours along the inner dimension, and adds the products to a sum in order.
// Included once for each target.

#if defined(IRONSAND_MULTIPLIERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_MULTIPLIERS_INL_H
#undef IRONSAND_MULTIPLIERS_INL_H
#else
#define IRONSAND_MULTIPLIERS_INL_H
#endif

#include "kernels/simd/integer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

// Each multiplier has:
//   `Sum`         the type of a sum;
//   `values`      how many values a word holds;
//   `add`         the sums plus the products of two vectors of words;
//   `left_words`  the words for the next `lanes * values` elements of the left matrix;
//   `right_words` the words for `values` rows of the right matrix, from a function that gives the
//                 bits of each row, one element in a lane.

/// A bf16 in the high half of each word, which makes it a float.
struct FloatMultiplier {
  using Sum = float;
  static constexpr int values = 1;

  static HWY_INLINE Floats add(Floats sums, Ints a, Ints b) {
    return flushed_fused(hn::BitCast(FloatTag(), a), hn::BitCast(FloatTag(), b), sums);
  }
  static HWY_INLINE Ints left_words(const std::uint16_t* from) {
    return hn::ShiftLeft<16>(load_int32(IntTag(), from));
  }
  static HWY_INLINE Ints right_words(const auto& row) { return hn::ShiftLeft<16>(row(0)); }
};

/// Two int16 in each word, the first in the low half.
struct PairMultiplier {
  using Sum = std::int32_t;
  static constexpr int values = 2;

  static HWY_INLINE Ints add(Ints sums, Ints a, Ints b) {
    return hn::Add(sums, pair_products(a, b));
  }
  template <class T>
  static HWY_INLINE Ints left_words(const T* from) {
#if HWY_TARGET == HWY_SCALAR
    return splat_int(static_cast<std::uint16_t>(from[0]) | static_cast<std::uint32_t>(from[1])
                                                               << 16);
#else
    const hn::Repartition<std::int16_t, IntTag> halves;
    if constexpr (sizeof(T) == 2) {
      return hn::BitCast(IntTag(), hn::LoadU(halves, from));
    } else {
      const auto bytes = hn::LoadU(hn::Rebind<T, decltype(halves)>(), from);
      return hn::BitCast(IntTag(), hn::PromoteTo(halves, bytes));
    }
#endif
  }
  static HWY_INLINE Ints right_words(const auto& row) {
    return hn::Or(hn::And(row(0), splat_int(0xffff)), hn::ShiftLeft<16>(row(1)));
  }
};

#if HWY_TARGET == HWY_AVX3
// The Highway of Debian 12 has no target with these instructions, and an intrinsic would need one.

/// The same words, through VNNI.
struct VnniPairMultiplier : PairMultiplier {
  static HWY_INLINE Ints add(Ints sums, Ints a, Ints b) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
    return sums;
  }
};

/// Four bytes in each word. The instruction takes the left ones as unsigned, so signed ones are
/// raised by 128, and what that adds to each sum is taken off beforehand.
struct VnniByteMultiplier {
  using Sum = std::int32_t;
  static constexpr int values = 4;
  static constexpr auto raise = static_cast<std::int32_t>(0x80808080);

  static HWY_INLINE Ints add(Ints sums, Ints a, Ints b) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
    return sums;
  }
  template <class T>
  static HWY_INLINE Ints left_words(const T* from) {
    const Ints words = hn::LoadU(IntTag(), reinterpret_cast<const std::int32_t*>(from));
    return std::is_signed_v<T> ? hn::Xor(words, splat_int(raise)) : words;
  }
  static HWY_INLINE Ints right_words(const auto& row) {
    return hn::Or(hn::Or(row(0), hn::ShiftLeft<8>(row(1))),
                  hn::Or(hn::ShiftLeft<16>(row(2)), hn::ShiftLeft<24>(row(3))));
  }
};

/// Two bf16 in each word. The instruction adds the product of the high halves first, so the first
/// value goes there, and the sums are those of `FloatMultiplier` to the last bit.
struct Bf16PairMultiplier {
  using Sum = float;
  static constexpr int values = 2;

  static HWY_INLINE Floats add(Floats sums, Ints a, Ints b) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sums.raw) : "v"(a.raw), "v"(b.raw));
    return sums;
  }
  static HWY_INLINE Ints swap_halves(Words pairs) {
    return hn::BitCast(IntTag(), hn::RotateRight<16>(pairs));
  }
  static HWY_INLINE Ints left_words(const std::uint16_t* from) {
    return swap_halves(hn::LoadU(WordTag(), reinterpret_cast<const std::uint32_t*>(from)));
  }
  static HWY_INLINE Ints right_words(const auto& row) {
    return hn::Or(hn::ShiftLeft<16>(row(0)), row(1));
  }
};
#endif

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
