#pragma once

#include "mask.hpp"
#include "vector.hpp"

namespace aie {

#define IRONSAND_COMPARISON(name, op)                                             \
  template <class A, class B>                                                     \
    requires detail::Lanewise<A, B>                                               \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                             \
    using V = detail::vector_among<A, B>;                                         \
    static_assert(V::is_real(), "complex numbers have no order");                 \
    detail::count_steps(V::bytes());                                              \
    return mask<V::size()>::of(detail::lanes_as<V>(a) op detail::lanes_as<V>(b)); \
  }
IRONSAND_COMPARISON(lt, <)
IRONSAND_COMPARISON(le, <=)
IRONSAND_COMPARISON(gt, >)
IRONSAND_COMPARISON(ge, >=)
#undef IRONSAND_COMPARISON

template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto eq(const A& a, const B& b) {
  using V = detail::vector_among<A, B>;
  detail::count_steps(V::bytes());
  const auto same = detail::lanes_as<V>(a) == detail::lanes_as<V>(b);
  if constexpr (V::is_complex()) {
    return mask<V::size()>::of(detail::evens(same) & detail::odds(same));
  } else {
    return mask<V::size()>::of(same);
  }
}

template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto neq(const A& a, const B& b) {
  return ~eq(a, b);
}

/// In every lane.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE bool equal(const A& a, const B& b) {
  return eq(a, b).full();
}

template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE bool not_equal(const A& a, const B& b) {
  return !equal(a, b);
}

/// `b` where the mask is set, and `a` elsewhere.
template <class A, class B, unsigned N>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto select(const A& a, const B& b, const mask<N>& takes_b) {
  using V = detail::vector_among<A, B>;
  static_assert(V::size() == N, "the mask and the vector differ in size");
  detail::count_steps(V::bytes());
  const auto if_clear = detail::cells(detail::as_vector<V>(a));
  const auto if_set = detail::cells(detail::as_vector<V>(b));
  using truth = std::make_signed_t<detail::lane_in<decltype(if_set)>>;
  return detail::from_cells<V>(detail::convert<truth>(takes_b.lanes()) < 0 ? if_set : if_clear);
}

template <detail::Number T, unsigned N>
IRONSAND_INLINE vector<T, N> select(const T& a, const T& b, const mask<N>& takes_b) {
  return select(broadcast<T, N>(a), b, takes_b);
}

#define IRONSAND_EXTREME(name, operation)                                   \
  template <class A, class B>                                               \
    requires detail::Lanewise<A, B>                                         \
  IRONSAND_INLINE auto name(const A& a, const B& b) {                       \
    using V = detail::vector_among<A, B>;                                   \
    static_assert(V::is_real(), "complex numbers have no order");           \
    detail::count_steps(V::bytes());                                        \
    return detail::from_lanes<V>(                                           \
        detail::operation(detail::lanes_as<V>(a), detail::lanes_as<V>(b))); \
  }
IRONSAND_EXTREME(max, greater)
IRONSAND_EXTREME(min, lesser)
#undef IRONSAND_EXTREME

template <Vector V, class Low, class High>
IRONSAND_INLINE V clamp(const V& value, const Low& low, const High& high) {
  return aie::min(aie::max(value, low), high);
}

/// `a - b`, or 0 if that is less.
template <class A, class B>
  requires detail::Lanewise<A, B>
IRONSAND_INLINE auto maxdiff(const A& a, const B& b) {
  using V = detail::vector_among<A, B>;
  detail::count_steps(V::bytes());
  const auto floor = detail::lanes_as<V>(b);
  return detail::rounded<V>(detail::minus(detail::greater(detail::lanes_as<V>(a), floor), floor));
}

}  // namespace aie
