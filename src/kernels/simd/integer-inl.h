// A core's 32-bit integer accumulators. Included once for each target.

#if defined(IRONSAND_INTEGER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_INTEGER_INL_H
#undef IRONSAND_INTEGER_INL_H
#else
#define IRONSAND_INTEGER_INL_H
#endif

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

/// Integers of any narrower or equal width, as int32.
template <class Tag, class Narrower>
HWY_INLINE hn::Vec<Tag> to_int32(Tag tag, Narrower values) {
  if constexpr (sizeof(hn::TFromV<Narrower>) == 4) {
    return hn::BitCast(tag, values);
  } else {
    return hn::PromoteTo(tag, values);
  }
}

template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_int32(Tag tag, const T* from) {
  return to_int32(tag, hn::LoadU(hn::Rebind<T, Tag>(), from));
}

/// The low bits of int32 values.
template <class T, class Tag>
HWY_INLINE auto wrap_int32(Tag, hn::Vec<Tag> values) {
  const auto bits = hn::BitCast(hn::RebindToUnsigned<Tag>(), values);
  if constexpr (sizeof(T) == 4) {
    return hn::BitCast(hn::Rebind<T, Tag>(), bits);
  } else {
    const hn::Rebind<hwy::MakeUnsigned<T>, Tag> narrower;
    return hn::BitCast(hn::Rebind<T, Tag>(), hn::TruncateTo(narrower, bits));
  }
}

template <class Tag, class T>
HWY_INLINE void store_wrapped(Tag tag, hn::Vec<Tag> values, T* to) {
  hn::StoreU(wrap_int32<T>(tag, values), hn::Rebind<T, Tag>(), to);
}

template <class Tag>
HWY_INLINE hn::Vec<Tag> clamp_int32(Tag tag, hn::Vec<Tag> values, IntegerRange range) {
  return hn::Min(hn::Max(values, hn::Set(tag, range.low)), hn::Set(tag, range.high));
}

/// How an accumulator leaves a core: shifted right by 0 to 30 bits, rounded and clamped.
struct ShiftRoundSaturate {
  ShiftRoundSaturate(int bits, Rounding mode, IntegerRange limits)
      : shift(bits), rule(shift_rule(bits, mode)), range(limits) {}

  template <class Tag>
  HWY_INLINE hn::Vec<Tag> operator()(Tag tag, hn::Vec<Tag> values) const {
    const auto is_set =
        hn::TestBit(values, hn::Set(tag, static_cast<std::int32_t>(rule.deciding_bit)));
    const auto bias =
        hn::IfThenElse(is_set, hn::Set(tag, rule.if_set), hn::Set(tag, rule.if_clear));
    // The bias goes to the dropped bits alone, where it cannot overflow.
    const auto dropped = hn::And(values, hn::Set(tag, (1 << shift) - 1));
    const auto carry = hn::ShiftRightSame(hn::Add(dropped, bias), shift);
    return clamp_int32(tag, hn::Add(hn::ShiftRightSame(values, shift), carry), range);
  }

  int shift;
  RoundingRule rule;
  IntegerRange range;
};

/// Each lane holds two int16. Multiplies them by the other side's two, and adds, wrapping.
HWY_INLINE Ints pair_products(Ints a, Ints b) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128
  const auto low = [](Ints pairs) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pairs)); };
  return hn::Add(hn::Mul(low(a), low(b)), hn::Mul(hn::ShiftRight<16>(a), hn::ShiftRight<16>(b)));
#else
  const hn::Repartition<std::int16_t, IntTag> halves;
  Ints second = hn::Zero(IntTag());
  const Ints first = hn::ReorderWidenMulAccumulate(
      IntTag(), hn::BitCast(halves, a), hn::BitCast(halves, b), hn::Zero(IntTag()), second);
  return hn::RearrangeToOddPlusEven(first, second);
#endif
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
