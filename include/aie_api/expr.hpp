#pragma once

/// @file
/// The `op_*` modifiers, which wrap an operand so that the device can fold a small step into the
/// operation that takes it. Here most of them simply compute that step first. Those that change how
/// an operand is read are passed on to the operation.

#include "compare.hpp"
#include "convert.hpp"
#include "multiply.hpp"

namespace aie {
namespace detail {

/// Integers whose bits are taken as signed or not, as is decided at run time.
template <Register R>
struct signed_operand {
  using value_type = typename R::value_type;
  static constexpr unsigned size() { return R::size(); }
  R value;
  bool is_signed;
};

template <class T>
constexpr bool is_signed_operand = false;
template <class R>
constexpr bool is_signed_operand<signed_operand<R>> = true;
template <class T>
concept SignedOperand = is_signed_operand<T>;

/// An accumulator that a product is subtracted from.
template <Accum Acc>
struct subtracting_operand {
  Acc value;
};

template <class Blocks>
struct transposed_operand {
  Blocks value;
};

/// Calls `use` with the operand as a plain vector or number.
template <class Operand, class Use>
IRONSAND_INLINE auto by_sign(const Operand& operand, const Use& use) {
  if constexpr (SignedOperand<Operand>) {
    using T = typename Operand::value_type;
    return operand.is_signed ? use(operand.value.template cast_to<with_sign_t<T, true>>())
                             : use(operand.value.template cast_to<with_sign_t<T, false>>());
  } else {
    return use(operand);
  }
}

template <class A, class B, class Use>
IRONSAND_INLINE auto by_signs(const A& a, const B& b, const Use& use) {
  return by_sign(
      a, [&](const auto& x) { return by_sign(b, [&](const auto& y) { return use(x, y); }); });
}

}  // namespace detail

/// Returns the operand unchanged, for generic code that needs some modifier.
template <class Operand>
IRONSAND_INLINE Operand op_none(const Operand& operand) {
  return operand;
}
/// Marks an accumulator as one that products are added to, which is the default.
template <Accum Acc>
IRONSAND_INLINE Acc op_add(const Acc& sum) {
  return sum;
}
/// Returns zeros if `is_zeroed`, and otherwise `sum`. It lets the first pass of a loop start a new
/// sum.
template <class Acc>
IRONSAND_INLINE Acc op_zero(const Acc& sum, bool is_zeroed) {
  return is_zeroed ? Acc{} : sum;
}
/// Makes an operation use the magnitude of each lane.
template <Vector V>
IRONSAND_INLINE V op_abs(const V& value) {
  return aie::abs(value);
}
/// Makes an operation use the complex conjugate of each lane.
template <Vector V>
IRONSAND_INLINE V op_conj(const V& value) {
  return aie::conj(value);
}
/// Makes an operation use the greater of each pair of lanes.
template <Vector V>
IRONSAND_INLINE V op_max(const V& a, const V& b) {
  return aie::max(a, b);
}
/// Makes an operation use the lesser of each pair of lanes.
template <Vector V>
IRONSAND_INLINE V op_min(const V& a, const V& b) {
  return aie::min(a, b);
}

/// Marks an accumulator as one that products are subtracted from, so that `mac(op_sub(sum), a, b)`
/// is `msc(sum, a, b)`.
template <Accum Acc>
IRONSAND_INLINE detail::subtracting_operand<Acc> op_sub(const Acc& sum) {
  return {sum};
}

/// Lets `is_signed` decide at run time whether an operand's integers have a sign, whatever their
/// type says.
template <detail::Register R>
IRONSAND_INLINE detail::signed_operand<R> op_sign(const R& value, bool is_signed) {
  static_assert(R::is_integral() && R::is_real(), "op_sign takes real integers");
  return {value, is_signed};
}

/// Tells an `mmul` that its second tile holds the transpose of B. The device needs this for block
/// floating point.
template <class T, unsigned N>
IRONSAND_INLINE detail::transposed_operand<block_vector<T, N>> op_transpose(
    const block_vector<T, N>& blocks) {
  return {blocks};
}

// The operations that take the modifiers.

/// Returns `sum - a * b` for a sum that is marked with `op_sub`.
template <Accum Acc, class A, class B>
IRONSAND_INLINE Acc mac(const detail::subtracting_operand<Acc>& sum, const A& a, const B& b) {
  return msc(sum.value, a, b);
}

/// Returns `sum - value * value` for a sum that is marked with `op_sub`.
template <Accum Acc, Vector V>
IRONSAND_INLINE Acc mac_square(const detail::subtracting_operand<Acc>& sum, const V& value) {
  return msc_square(sum.value, value);
}

/// Subtracts the weighted vectors from a sum that is marked with `op_sub`.
template <unsigned Lanes, Accum Acc, class... Operands>
IRONSAND_INLINE Acc accumulate(const detail::subtracting_operand<Acc>& sum,
                               const Operands&... operands) {
  return sub(sum.value, accumulate<Lanes>(Acc{}, operands...));
}

#define IRONSAND_SIGNED_PRODUCT(name, summing_name)                                             \
  template <class Tag = accauto, class A, class B>                                              \
    requires(detail::SignedOperand<A> || detail::SignedOperand<B>)                              \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                                           \
    return detail::by_signs(a, b,                                                               \
                            [](const auto& x, const auto& y) { return aie::name<Tag>(x, y); }); \
  }                                                                                             \
  template <Accum Acc, class A, class B>                                                        \
    requires(detail::SignedOperand<A> || detail::SignedOperand<B>)                              \
  IRONSAND_INLINE Acc summing_name(const Acc& sum, const A& a, const B& b) {                    \
    return detail::by_signs(                                                                    \
        a, b, [&](const auto& x, const auto& y) { return aie::summing_name(sum, x, y); });      \
  }
/// The forms of `mul` and `mac` for factors that are marked with `op_sign`.
IRONSAND_SIGNED_PRODUCT(mul, mac)
/// The forms of `negmul` and `msc` for factors that are marked with `op_sign`.
IRONSAND_SIGNED_PRODUCT(negmul, msc)
#undef IRONSAND_SIGNED_PRODUCT

/// Narrows an accumulator that is marked with `op_sign`, as `accum::to_vector_sign` does.
template <class T, Accum Acc>
IRONSAND_INLINE auto to_vector(const detail::signed_operand<Acc>& from, int shift = 0) {
  return from.value.template to_vector_sign<T>(from.is_signed, shift);
}

/// Widens a vector that is marked with `op_sign`.
template <class Tag, Vector V>
IRONSAND_INLINE auto from_vector(const detail::signed_operand<V>& from, int shift = 0) {
  return detail::by_sign(from, [&](const auto& value) { return from_vector<Tag>(value, shift); });
}

/// Converts a vector that is marked with `op_sign` to floats.
template <class To = void, Vector V>
IRONSAND_INLINE auto to_float(const detail::signed_operand<V>& from, int shift = 0) {
  return detail::by_sign(from, [&](const auto& value) { return to_float<To>(value, shift); });
}

/// Doubles the width of the integers in a vector that is marked with `op_sign`.
template <Vector V>
IRONSAND_INLINE auto unpack(const detail::signed_operand<V>& from) {
  return from.value.unpack_sign(from.is_signed);
}

/// Halves the width of the integers in a vector that is marked with `op_sign`.
template <Vector V>
IRONSAND_INLINE auto pack(const detail::signed_operand<V>& from) {
  return from.value.pack_sign(from.is_signed);
}

}  // namespace aie
