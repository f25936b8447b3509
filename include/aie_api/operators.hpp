#pragma once

// These are the operators on vectors and accumulators. AMD's header has them only in
// `aie::operators`; the copies in `aie` let a kernel that forgot the `using` run, with a warning.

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
IRONSAND_OPERATOR(+, add)
IRONSAND_OPERATOR(-, sub)
IRONSAND_OPERATOR(&, bit_and)
IRONSAND_OPERATOR(|, bit_or)
IRONSAND_OPERATOR(^, bit_xor)
IRONSAND_OPERATOR(<<, upshift)
IRONSAND_OPERATOR(>>, downshift)
IRONSAND_OPERATOR(<, lt)
IRONSAND_OPERATOR(<=, le)
IRONSAND_OPERATOR(>, gt)
IRONSAND_OPERATOR(>=, ge)
IRONSAND_OPERATOR(==, eq)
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
IRONSAND_UNARY_OPERATOR(-, neg)
IRONSAND_UNARY_OPERATOR(~, bit_not)
#undef IRONSAND_UNARY_OPERATOR

#define IRONSAND_ASSIGNING_OPERATOR(op, function, refusal) \
  template <detail::Register A, class B>                   \
  IRONSAND_INLINE A& operator op(A & a, const B & b) {     \
    IRONSAND_REFUSE(refusal, A);                           \
    return a = aie::function(a, b);                        \
  }
IRONSAND_ASSIGNING_OPERATOR(+=, add, operator_not_in_scope)
IRONSAND_ASSIGNING_OPERATOR(-=, sub, operator_not_in_scope)
IRONSAND_ASSIGNING_OPERATOR(&=, bit_and, assigning_operator)
IRONSAND_ASSIGNING_OPERATOR(|=, bit_or, assigning_operator)
IRONSAND_ASSIGNING_OPERATOR(^=, bit_xor, assigning_operator)
IRONSAND_ASSIGNING_OPERATOR(<<=, upshift, assigning_operator)
IRONSAND_ASSIGNING_OPERATOR(>>=, downshift, assigning_operator)
#undef IRONSAND_ASSIGNING_OPERATOR

namespace operators {

template <detail::Register A, class B>
  requires detail::Preferred<A>
IRONSAND_INLINE A& operator+=(A& a, const B& b) {
  return a = aie::add(a, b);
}

template <detail::Register A, class B>
  requires detail::Preferred<A>
IRONSAND_INLINE A& operator-=(A& a, const B& b) {
  return a = aie::sub(a, b);
}

}  // namespace operators
}  // namespace aie
