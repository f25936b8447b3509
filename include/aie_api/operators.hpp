#pragma once

#include "arithmetic.hpp"
#include "compare.hpp"

// Inline, since the native types have these operators with no `using`, and are the same types here.
namespace aie {
inline namespace operators {

#define IRONSAND_OPERATOR(op, function)                                                     \
  template <class A, class B>                                                               \
    requires(detail::Register<A> || detail::Register<B>)                                    \
  IRONSAND_INLINE auto operator op(const A& a, const B& b)->decltype(aie::function(a, b)) { \
    return aie::function(a, b);                                                             \
  }
#define IRONSAND_ASSIGNING_OPERATOR(op, function)         \
  IRONSAND_OPERATOR(op, function)                         \
  template <detail::Register A, class B>                  \
  IRONSAND_INLINE A& operator op##=(A & a, const B & b) { \
    return a = aie::function(a, b);                       \
  }
IRONSAND_ASSIGNING_OPERATOR(+, add)
IRONSAND_ASSIGNING_OPERATOR(-, sub)
IRONSAND_ASSIGNING_OPERATOR(&, bit_and)
IRONSAND_ASSIGNING_OPERATOR(|, bit_or)
IRONSAND_ASSIGNING_OPERATOR(^, bit_xor)
IRONSAND_ASSIGNING_OPERATOR(<<, upshift)
IRONSAND_ASSIGNING_OPERATOR(>>, downshift)
IRONSAND_OPERATOR(<, lt)
IRONSAND_OPERATOR(<=, le)
IRONSAND_OPERATOR(>, gt)
IRONSAND_OPERATOR(>=, ge)
IRONSAND_OPERATOR(==, eq)
IRONSAND_OPERATOR(!=, neq)
#undef IRONSAND_ASSIGNING_OPERATOR
#undef IRONSAND_OPERATOR

template <detail::Register R>
IRONSAND_INLINE R operator-(const R& value) {
  return aie::neg(value);
}

template <Vector V>
IRONSAND_INLINE V operator~(const V& value) {
  return aie::bit_not(value);
}

}  // namespace operators
}  // namespace aie
