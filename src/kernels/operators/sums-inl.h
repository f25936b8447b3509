// Sums and pairs with the same bits on every target. Included once for each target.

#if defined(IRONSAND_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_SUMS_INL_H
#undef IRONSAND_SUMS_INL_H
#else
#define IRONSAND_SUMS_INL_H
#endif

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

/// A sum has this many partial sums, however wide the target's vectors are.
constexpr std::int64_t sum_lanes = 16;
constexpr int sum_parts = sum_lanes / lanes;

template <class Tag>
HWY_INLINE float sum_of_lanes([[maybe_unused]] Tag tag, hn::Vec<Tag> values) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(Tag()) > 1) {
    const hn::Half<Tag> half;
    return sum_of_lanes(half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
  }
#endif
  return hn::GetLane(values);
}

struct Sum {
  HWY_INLINE Sum() { IRONSAND_UNROLLED for (Floats& part : parts) part = splat(0); }

  /// Adds up by halves, overwriting the parts.
  HWY_INLINE float total() {
    IRONSAND_UNROLLED for (int half = sum_parts / 2; half > 0; half /= 2) {
      IRONSAND_UNROLLED for (int i = 0; i < half; ++i) parts[i] =
          hn::Add(parts[i], parts[i + half]);
    }
    return sum_of_lanes(FloatTag(), parts[0]);
  }

  Floats parts[sum_parts];
};

/// The sum of `term(i)`, the `lanes` values from `i` on, over a multiple of `sum_lanes`.
template <class Term>
HWY_INLINE float sum_over(std::int64_t count, const Term& term) {
  Sum sum;
  for (std::int64_t i = 0; i < count; i += sum_lanes) {
    IRONSAND_UNROLLED for (int part = 0; part < sum_parts; ++part) {
      sum.parts[part] = hn::Add(sum.parts[part], term(i + part * lanes));
    }
  }
  return sum.total();
}

/// `2 * lanes` neighbours. Widening them this way takes no shuffle.
struct Pairs {
  Floats even, odd;
};

HWY_INLINE Pairs widen_pairs(const bf16* from) {
  const Words words = hn::LoadU(WordTag(), reinterpret_cast<const std::uint32_t*>(from));
  return {from_bits(hn::ShiftLeft<16>(words)), from_bits(hn::And(words, splat_word(0xffff0000)))};
}

/// Stores values that are already bf16 numbers.
HWY_INLINE void store_pairs(const Pairs& pairs, bf16* to) {
  const Words words = hn::Or(hn::ShiftRight<16>(bits_of(pairs.even)), bits_of(pairs.odd));
  hn::StoreU(words, WordTag(), reinterpret_cast<std::uint32_t*>(to));
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
