#pragma once

/// @file
/// Operators on vectors and accumulators, which a kernel gets with
/// `using namespace aie::operators`. The device has them only there. The copies in `aie` let a
/// kernel that forgot that line still run here, with a warning.

#include "arithmetic.hpp"
#include "compare.hpp"

namespace aie {
namespace detail {

template <class A, class B>
concept HasRegister = Register<A> || Register<B>;
/// An operator that asks for this as well is preferred, wherever both can be seen.
template <class A>
concept Preferred = true;

}  // namespace detail

#define IRONSAND_OPERATOR(op, function)                                                       \
  template <class A, class B>                                                                 \
    requires detail::HasRegister<A, B>                                                        \
  IRONSAND_INLINE auto operator op(const A& a, const B& b)->decltype(aie::function(a, b)) {   \
    IRONSAND_REFUSE(operator_not_in_scope, A);                                                \
    return aie::function(a, b);                                                               \
  }                                                                                           \
  namespace operators {                                                                       \
  template <class A, class B>                                                                 \
    requires detail::HasRegister<A, B> && detail::Preferred<A>                                \
  IRONSAND_INLINE auto operator op(const A& a, const B& b) -> decltype(aie::function(a, b)) { \
    return aie::function(a, b);                                                               \
  }                                                                                           \
  }
/// Sums lane by lane, as `add` does.
IRONSAND_OPERATOR(+, add)
/// Subtracts lane by lane, as `sub` does.
IRONSAND_OPERATOR(-, sub)
/// Keeps the bits that are set in both, as `bit_and` does.
IRONSAND_OPERATOR(&, bit_and)
/// Keeps the bits that are set in either, as `bit_or` does.
IRONSAND_OPERATOR(|, bit_or)
/// Keeps the bits that are set in exactly one, as `bit_xor` does.
IRONSAND_OPERATOR(^, bit_xor)
/// Shifts each integer left, as `upshift` does.
IRONSAND_OPERATOR(<<, upshift)
/// Shifts each integer right, as `downshift` does.
IRONSAND_OPERATOR(>>, downshift)
/// Returns the mask that `lt` gives.
IRONSAND_OPERATOR(<, lt)
/// Returns the mask that `le` gives.
IRONSAND_OPERATOR(<=, le)
/// Returns the mask that `gt` gives.
IRONSAND_OPERATOR(>, gt)
/// Returns the mask that `ge` gives.
IRONSAND_OPERATOR(>=, ge)
/// Returns the mask that `eq` gives, and not a `bool`.
IRONSAND_OPERATOR(==, eq)
/// Returns the mask that `neq` gives, and not a `bool`.
IRONSAND_OPERATOR(!=, neq)
#undef IRONSAND_OPERATOR

#define IRONSAND_UNARY_OPERATOR(op, function)     \
  template <detail::Register R>                   \
  IRONSAND_INLINE R operator op(const R& value) { \
    IRONSAND_REFUSE(operator_not_in_scope, R);    \
    return aie::function(value);                  \
  }                                               \
  namespace operators {                           \
  template <detail::Register R>                   \
    requires detail::Preferred<R>                 \
  IRONSAND_INLINE R operator op(const R& value) { \
    return aie::function(value);                  \
  }                                               \
  }
/// Reverses the sign of each lane, as `neg` does.
IRONSAND_UNARY_OPERATOR(-, neg)
/// Inverts every bit, as `bit_not` does.
IRONSAND_UNARY_OPERATOR(~, bit_not)
#undef IRONSAND_UNARY_OPERATOR

#define IRONSAND_ASSIGNING_OPERATOR(op, function, refusal) \
  template <detail::Register A, class B>                   \
  IRONSAND_INLINE A& operator op(A & a, const B & b) {     \
    IRONSAND_REFUSE(refusal, A);                           \
    return a = aie::function(a, b);                        \
  }
/// Replaces `a` with `add(a, b)`, and warns that `aie::operators` is not in use.
IRONSAND_ASSIGNING_OPERATOR(+=, add, operator_not_in_scope)
/// Replaces `a` with `sub(a, b)`, and warns that `aie::operators` is not in use.
IRONSAND_ASSIGNING_OPERATOR(-=, sub, operator_not_in_scope)
/// Replaces `a` with `bit_and(a, b)`. The device refuses this.
IRONSAND_ASSIGNING_OPERATOR(&=, bit_and, assigning_operator)
/// Replaces `a` with `bit_or(a, b)`. The device refuses this.
IRONSAND_ASSIGNING_OPERATOR(|=, bit_or, assigning_operator)
/// Replaces `a` with `bit_xor(a, b)`. The device refuses this.
IRONSAND_ASSIGNING_OPERATOR(^=, bit_xor, assigning_operator)
/// Replaces `a` with `upshift(a, b)`. The device refuses this.
IRONSAND_ASSIGNING_OPERATOR(<<=, upshift, assigning_operator)
/// Replaces `a` with `downshift(a, b)`. The device refuses this.
IRONSAND_ASSIGNING_OPERATOR(>>=, downshift, assigning_operator)
#undef IRONSAND_ASSIGNING_OPERATOR

namespace operators {

/// Replaces `a` with `add(a, b)`.
template <detail::Register A, class B>
  requires detail::Preferred<A>
IRONSAND_INLINE A& operator+=(A& a, const B& b) {
  return a = aie::add(a, b);
}

/// Replaces `a` with `sub(a, b)`.
template <detail::Register A, class B>
  requires detail::Preferred<A>
IRONSAND_INLINE A& operator-=(A& a, const B& b) {
  return a = aie::sub(a, b);
}

}  // namespace operators
}  // namespace aie
