#pragma once

/// @file
/// What `v[i]` gives for a vector that can change. As on the device it refers to the lane, so after
/// `auto x = v[0]`, `x` sees what is assigned to that lane later.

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

/// Refers to one lane of a vector for reading. It must not outlive the vector.
template <class T, unsigned N>
class vector_elem_const_ref {
 public:
  /// The register that the lane belongs to.
  using vector_type = vector<T, N>;
  /// Another name for `vector_type`.
  using parent_type = vector_type;
  /// The number that the lane holds.
  using value_type = T;

  /// Refers to the lane `index` of `from`.
  IRONSAND_INLINE vector_elem_const_ref(const vector_type& from, unsigned index)
      : parent(from), offset(index) {}
  /// Refers to the same lane as a reference that can also write.
  IRONSAND_INLINE vector_elem_const_ref(const vector_elem_ref<T, N>& other)
      : parent(other.parent), offset(other.offset) {}

  /// Returns what the lane holds now.
  IRONSAND_INLINE T get() const { return parent.get(offset); }
  /// Converts to what the lane holds now.
  IRONSAND_INLINE operator T() const { return get(); }
#ifndef IRONSAND_BUILTIN_BFLOAT16
  /// Widens a bfloat16 lane, for a compiler whose bfloat16 is a class.
  IRONSAND_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
#endif

  /// The vector that is referred to.
  const vector_type& parent;
  /// The number of the lane, from 0.
  unsigned offset;
};

/// Refers to one lane of a vector for reading and writing. It must not outlive the vector. The
/// device can only read it and assign to it, and refuses the other operators.
template <class T, unsigned N>
class vector_elem_ref {
 public:
  /// The register that the lane belongs to.
  using vector_type = vector<T, N>;
  /// Another name for `vector_type`.
  using parent_type = vector_type;
  /// The number that the lane holds.
  using value_type = T;

  /// Refers to the lane `index` of `from`.
  IRONSAND_INLINE vector_elem_ref(vector_type& from, unsigned index)
      : parent(from), offset(index) {}
  // NOLINTNEXTLINE(modernize-use-equals-default): a trivial one could be passed through `...`.
  IRONSAND_INLINE vector_elem_ref(const vector_elem_ref& other)
      : parent(other.parent), offset(other.offset) {}

  /// Returns what the lane holds now.
  IRONSAND_INLINE T get() const { return lane(); }
  /// Converts to a plain reference to the lane.
  IRONSAND_INLINE operator T&() const { return lane(); }
#ifndef IRONSAND_BUILTIN_BFLOAT16
  /// Widens a bfloat16 lane, for a compiler whose bfloat16 is a class. A conversion cannot pass
  /// through two classes by itself.
  IRONSAND_INLINE operator float() const
    requires std::is_same_v<T, bfloat16>
  {
    return get();
  }
#endif

  /// Overwrites the lane with a number, or with what another lane holds.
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
  /// Adds to the lane in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(+=)
  /// Subtracts from the lane in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(-=)
  /// Multiplies the lane in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(*=)
  /// Divides the lane in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(/=)
  /// Replaces the lane with a remainder. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(%=)
  /// Clears bits of the lane. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(&=)
  /// Sets bits of the lane. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(|=)
  /// Inverts bits of the lane. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(^=)
  /// Shifts the lane left in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(<<=)
  /// Shifts the lane right in place. The device refuses this.
  IRONSAND_LANE_ASSIGNMENT(>>=)
#undef IRONSAND_LANE_ASSIGNMENT
  /// Adds one to the lane. The device refuses this.
  IRONSAND_INLINE auto& operator++() { return variable() += 1; }
  /// Takes one from the lane. The device refuses this.
  IRONSAND_INLINE auto& operator--() { return variable() -= 1; }
  IRONSAND_INLINE auto operator++(int) { return std::exchange(variable(), T(get() + 1)); }
  IRONSAND_INLINE auto operator--(int) { return std::exchange(variable(), T(get() - 1)); }
  /// Returns the address of the lane. The device refuses this.
  IRONSAND_INLINE auto* operator&() const { return &variable(); }

  /// The vector that is referred to.
  vector_type& parent;
  /// The number of the lane, from 0.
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
/// `+` and `+=`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_ARITHMETIC(+)
/// `-` and `-=`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_ARITHMETIC(-)
/// `*` and `*=`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_ARITHMETIC(*)
/// `/` and `/=`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_ARITHMETIC(/)
/// Tests `a < b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(<)
/// Tests `a <= b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(<=)
/// Tests `a > b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(>)
/// Tests `a >= b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(>=)
/// Tests `a == b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(==)
/// Tests `a != b`, where an operand is a reference to a bfloat16 lane.
IRONSAND_LANE_OPERATOR(!=)
#undef IRONSAND_LANE_ARITHMETIC
#undef IRONSAND_LANE_OPERATOR

/// Returns the value of a bfloat16 lane with its sign reversed.
template <detail::Bfloat16Lane A>
IRONSAND_INLINE bfloat16 operator-(const A& a) {
  return -a.get();
}

}  // namespace aie
