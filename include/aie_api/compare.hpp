#pragma once

/// @file
/// Comparisons, which give a mask with a bit for each lane, and choices between lanes. One operand
/// may be a number, which then stands for every lane.
///
/// As on the device, `float` lanes are compared by subtraction, so two equal infinities do not
/// compare as equal.

#include <tuple>

#include "mask.hpp"
#include "vector.hpp"

namespace aie {
namespace detail {

/// Two sets of lanes that compare as the operands do on the device.
template <Vector V, class A, class B>
IRONSAND_INLINE auto compared(const A& a, const B& b) {
  count_steps(V::bytes());
  struct {
    decltype(lanes_as<V>(a)) left, right;
  } sides{lanes_as<V>(a), lanes_as<V>(b)};
  if constexpr (std::is_same_v<part_of<typename V::value_type>, float>) {
    sides.left = minus(sides.left, sides.right);
    sides.right = splat<count_of<decltype(sides.right)>>(0.0F);
  }
  return sides;
}

}  // namespace detail

#define IRONSAND_COMPARISON(name, op)                             \
  template <class A, class B>                                     \
    requires detail::Lanewise<A, B>                               \
  IRONSAND_INLINE auto name(const A& a, const B& b) {             \
    using V = detail::vector_among<A, B>;                         \
    static_assert(V::is_real(), "complex numbers have no order"); \
    const auto sides = detail::compared<V>(a, b);                 \
    return mask<V::size()>::of(sides.left op sides.right);        \
  }
/// Returns a mask that is set where `a < b`.
IRONSAND_COMPARISON(lt, <)
/// Returns a mask that is set where `a <= b`.
IRONSAND_COMPARISON(le, <=)
/// Returns a mask that is set where `a > b`.
IRONSAND_COMPARISON(gt, >)
/// Returns a mask that is set where `a >= b`.
IRONSAND_COMPARISON(ge, >=)
#undef IRONSAND_COMPARISON

/// Returns a mask that is set where `a == b`. Complex lanes must agree in both parts.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto eq(const A& a, const B& b) {
  using V = detail::vector_among<A, B>;
  const auto sides = detail::compared<V>(a, b);
  const auto same = sides.left == sides.right;
  if constexpr (V::is_complex()) {
    return mask<V::size()>::of(detail::evens(same) & detail::odds(same));
  } else {
    return mask<V::size()>::of(same);
  }
}

/// Returns a mask that is set where `a` and `b` differ. For real floats it is clear where either is
/// a NaN.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto neq(const A& a, const B& b) {
  using V = detail::vector_among<A, B>;
  if constexpr (V::is_floating_point() && V::is_real()) {
    // It means less or greater, so it too is false of a NaN.
    const auto sides = detail::compared<V>(a, b);
    return mask<V::size()>::of((sides.left < sides.right) | (sides.left > sides.right));
  } else {
    return ~eq(a, b);
  }
}

/// Returns true if `eq` holds in every lane.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE bool equal(const A& a, const B& b) {
  return eq(a, b).full();
}

/// Returns true if `eq` fails in at least one lane.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE bool not_equal(const A& a, const B& b) {
  return !equal(a, b);
}

/// Returns the lanes of `b` where the mask is set, and those of `a` elsewhere. Either or both may
/// be a number.
template <class A, class B, unsigned N>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto select(const A& a, const B& b, const mask<N>& takes_b) {
  using V = detail::vector_among<A, B>;
  static_assert(V::size() == N, "the mask and the vector differ in size");
  detail::count_steps(V::bytes());
  const auto if_clear = detail::cells(detail::as_operand<V>(a));
  const auto if_set = detail::cells(detail::as_operand<V>(b));
  using truth = std::make_signed_t<detail::lane_in<decltype(if_set)>>;
  return detail::from_cells<V>(detail::convert<truth>(takes_b.lanes()) < 0 ? if_set : if_clear);
}

template <detail::Number A, detail::Number B, unsigned N>
  requires std::is_same_v<detail::plain_t<A>, detail::plain_t<B>>
IRONSAND_INLINE auto select(const A& a, const B& b, const mask<N>& takes_b) {
  return select(broadcast<detail::plain_t<A>, N>(a), b, takes_b);
}

#define IRONSAND_EXTREME(name, operation)                                   \
  template <class A, class B>                                               \
    requires detail::Lanewise<A, B>                                         \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                       \
    using V = detail::vector_among<A, B>;                                   \
    static_assert(V::is_real(), "complex numbers have no order");           \
    detail::count_steps(V::bytes());                                        \
    return detail::from_lanes<V>(detail::operation<typename V::value_type>( \
        detail::lanes_as<V>(a), detail::lanes_as<V>(b)));                   \
  }
/// Returns the greater of each pair of lanes. For bfloat16, -0 counts as below +0.
IRONSAND_EXTREME(max, greater_of)
/// Returns the lesser of each pair of lanes. For bfloat16, -0 counts as below +0.
IRONSAND_EXTREME(min, lesser_of)
#undef IRONSAND_EXTREME

/// Raises each lane to at least `low`, and then lowers it to at most `high`. The device wants two
/// numbers or two vectors as the bounds.
template <Vector V, class Low, class High>
IRONSAND_INLINE V clamp(const V& value, const Low& low, const High& high) {
  IRONSAND_REFUSE_IF(mixed_bounds, Vector<Low> != Vector<High>);
  return aie::min(aie::max(value, low), high);
}

/// Returns `a - b` in each lane, or 0 where that would be negative.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto maxdiff(const A& a, const B& b) {
  using V = detail::vector_among<A, B>;
  detail::count_steps(V::bytes());
  const auto floor = detail::lanes_as<V>(b);
  return detail::rounded<V>(detail::minus(detail::greater(detail::lanes_as<V>(a), floor), floor));
}

// With a third argument, integers are taken as signed or not, whatever their type says.
#define IRONSAND_WITH_SIGN(name)                                              \
  template <class A, class B>                                                 \
    requires detail::Lanewise<A, B>                                           \
  IRONSAND_INLINE auto name(const A& a, const B& b, bool is_signed) {         \
    using V = detail::vector_among<A, B>;                                     \
    using T = typename V::value_type;                                         \
    const V x = detail::as_operand<V>(a), y = detail::as_operand<V>(b);       \
    if constexpr (V::is_floating_point()) {                                   \
      return aie::name(x, y);                                                 \
    } else {                                                                  \
      using S = vector<detail::with_sign_t<T, true>, V::size()>;              \
      using U = vector<detail::with_sign_t<T, false>, V::size()>;             \
      return is_signed ? V(aie::name(S(x), S(y))) : V(aie::name(U(x), U(y))); \
    }                                                                         \
  }
/// Does what `max` does, but `is_signed` decides whether integers have a sign.
IRONSAND_WITH_SIGN(max)
/// Does what `min` does, but `is_signed` decides whether integers have a sign.
IRONSAND_WITH_SIGN(min)
/// Does what `maxdiff` does, but `is_signed` decides whether integers have a sign.
IRONSAND_WITH_SIGN(maxdiff)
#undef IRONSAND_WITH_SIGN

/// Returns the greater of each pair of lanes, and a mask that is set where `a < b`.
template <Vector V>
IRONSAND_INLINE std::tuple<V, mask<V::size()>> max_cmp(const V& a, const V& b) {
  return {aie::max(a, b), lt(a, b)};
}

/// Returns the lesser of each pair of lanes, and a mask that is set where `a >= b`.
template <Vector V>
IRONSAND_INLINE std::tuple<V, mask<V::size()>> min_cmp(const V& a, const V& b) {
  return {aie::min(a, b), ge(a, b)};
}

/// Returns true if any lane of `among` equals `value`.
template <detail::Number Value, Vector V>
IRONSAND_INLINE bool contains(const Value& value, const V& among) {
  return !eq(value, among).empty();
}

}  // namespace aie
