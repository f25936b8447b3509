#pragma once

// This is what `v[i]` gives for a vector that can change. As on the device it refers to the lane,
// so `auto x = v[0]` sees what is assigned to the lane later.

#include "detail/register.hpp"

#if defined(IRONSAND_LOADED_KERNEL) && !defined(IRONSAND_PLAIN_HOST)
// `printf("%d", v[0])` would print an address. It must fail, so that it is built with plain lanes.
#ifdef __clang__
#pragma clang diagnostic error "-Wnon-pod-varargs"
#else
#pragma GCC diagnostic error "-Wconditionally-supported"
#endif
#endif

namespace aie {

template <class T, unsigned N>
class vector_elem_const_ref {
 public:
  using vector_type = vector<T, N>;
  using parent_type = vector_type;
  using value_type = T;

  IRONSAND_INLINE vector_elem_const_ref(const vector_type& from, unsigned index)
      : parent(from), offset(index) {}
  IRONSAND_INLINE vector_elem_const_ref(const vector_elem_ref<T, N>& other)
      : parent(other.parent), offset(other.offset) {}

  IRONSAND_INLINE T get() const { return parent.get(offset); }
  IRONSAND_INLINE operator T() const { return get(); }
#ifndef IRONSAND_BUILTIN_BFLOAT16
  IRONSAND_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
#endif

  const vector_type& parent;
  unsigned offset;
};

template <class T, unsigned N>
class vector_elem_ref {
 public:
  using vector_type = vector<T, N>;
  using parent_type = vector_type;
  using value_type = T;

  IRONSAND_INLINE vector_elem_ref(vector_type& from, unsigned index)
      : parent(from), offset(index) {}
  // NOLINTNEXTLINE(modernize-use-equals-default): a trivial one could be passed through `...`.
  IRONSAND_INLINE vector_elem_ref(const vector_elem_ref& other)
      : parent(other.parent), offset(other.offset) {}

  IRONSAND_INLINE T get() const { return lane(); }
  IRONSAND_INLINE operator T&() const { return lane(); }
#ifndef IRONSAND_BUILTIN_BFLOAT16
  // This bfloat16 is a class, and a conversion cannot pass through two classes.
  IRONSAND_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
#endif

  IRONSAND_INLINE vector_elem_ref& operator=(T value) {
    lane() = value;
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns the element.
  IRONSAND_INLINE vector_elem_ref& operator=(const vector_elem_ref& other) {
    return *this = other.get();
  }

#define IRONSAND_LANE_ASSIGNMENT(op)                       \
  template <class Value>                                   \
  IRONSAND_INLINE auto& operator op(const Value & value) { \
    return variable() op value;                            \
  }
  IRONSAND_LANE_ASSIGNMENT(+=)
  IRONSAND_LANE_ASSIGNMENT(-=)
  IRONSAND_LANE_ASSIGNMENT(*=)
  IRONSAND_LANE_ASSIGNMENT(/=)
  IRONSAND_LANE_ASSIGNMENT(%=)
  IRONSAND_LANE_ASSIGNMENT(&=)
  IRONSAND_LANE_ASSIGNMENT(|=)
  IRONSAND_LANE_ASSIGNMENT(^=)
  IRONSAND_LANE_ASSIGNMENT(<<=)
  IRONSAND_LANE_ASSIGNMENT(>>=)
#undef IRONSAND_LANE_ASSIGNMENT
  IRONSAND_INLINE auto& operator++() { return variable() += 1; }
  IRONSAND_INLINE auto& operator--() { return variable() -= 1; }
  IRONSAND_INLINE auto operator++(int) { return std::exchange(variable(), T(get() + 1)); }
  IRONSAND_INLINE auto operator--(int) { return std::exchange(variable(), T(get() - 1)); }
  IRONSAND_INLINE auto* operator&() const { return &variable(); }

  vector_type& parent;
  unsigned offset;

 private:
  IRONSAND_INLINE T& lane() const { return reinterpret_cast<T*>(&parent)[offset]; }
  IRONSAND_INLINE auto& variable() const {
    IRONSAND_REFUSE(lane_as_variable, T);
    return lane();
  }
};

namespace detail {

template <class T>
concept Bfloat16Lane = std::is_same_v<plain_t<T>, bfloat16> && !std::is_same_v<T, bfloat16>;

template <Number T>
IRONSAND_INLINE plain_t<T> value_of(const T& number) {
  return number;
}

}  // namespace detail

// The compiler finds its own operators through a conversion to any other type, but not to bfloat16.
#define IRONSAND_LANE_OPERATOR(op)                               \
  template <detail::Number A, detail::Number B>                  \
    requires(detail::Bfloat16Lane<A> || detail::Bfloat16Lane<B>) \
  IRONSAND_INLINE auto operator op(const A& a, const B& b) {     \
    return detail::value_of(a) op detail::value_of(b);           \
  }
#define IRONSAND_LANE_ARITHMETIC(op)                      \
  IRONSAND_LANE_OPERATOR(op)                              \
  template <class A, detail::Bfloat16Lane B>              \
    requires(!std::is_class_v<A>)                         \
  IRONSAND_INLINE A& operator op##=(A & a, const B & b) { \
    return a op## = b.get();                              \
  }
IRONSAND_LANE_ARITHMETIC(+)
IRONSAND_LANE_ARITHMETIC(-)
IRONSAND_LANE_ARITHMETIC(*)
IRONSAND_LANE_ARITHMETIC(/)
IRONSAND_LANE_OPERATOR(<)
IRONSAND_LANE_OPERATOR(<=)
IRONSAND_LANE_OPERATOR(>)
IRONSAND_LANE_OPERATOR(>=)
IRONSAND_LANE_OPERATOR(==)
IRONSAND_LANE_OPERATOR(!=)
#undef IRONSAND_LANE_ARITHMETIC
#undef IRONSAND_LANE_OPERATOR

template <detail::Bfloat16Lane A>
IRONSAND_INLINE bfloat16 operator-(const A& a) {
  return -a.get();
}

}  // namespace aie
