#pragma once

/// @file
/// Spans, which view memory as a row-major array of one or more dimensions.

#include "iterator.hpp"

namespace aie {

/// A row-major view of memory that it does not own. Each extent is a template argument, or else is
/// `dynamic_extent` and is given to the constructor.
template <class T, size_t... Extents>
class mdspan {
 public:
  /// What each element of the array is.
  using value_type = T;
  /// The address of an element.
  using pointer = T*;
  /// What indexing gives, which can be assigned to unless `T` is const.
  using reference = T&;

  /// Returns the number of dimensions.
  static constexpr size_t rank() { return sizeof...(Extents); }
  /// Returns how many extents are given at run time.
  static constexpr size_t rank_dynamic() { return (size_t{Extents == dynamic_extent} + ...); }
  /// Returns how many extents are template arguments.
  static constexpr size_t rank_static() { return rank() - rank_dynamic(); }
  /// Returns true if every extent is known at compile time.
  static constexpr bool is_static() { return rank_dynamic() == 0; }

  /// Views the memory at `start`. It takes one size for each dynamic extent, outermost first.
  template <class... Sizes>
  constexpr mdspan(T* start, Sizes... sizes) : start_(start) {
    static_assert(sizeof...(Sizes) == rank_dynamic(), "give one size for each dynamic extent");
    const size_t given[] = {static_cast<size_t>(sizes)..., 0};
    for (const size_t* next = given; size_t& each : extents_) {
      if (each == dynamic_extent) each = *next++;
    }
  }

  /// Returns the length of one dimension, with 0 for the outermost.
  constexpr size_t extent(size_t dimension) const { return extents_[dimension]; }
  /// Returns the number of elements in all.
  constexpr size_t size() const {
    size_t product = 1;
    for (const size_t each : extents_) product *= each;
    return product;
  }

  /// Returns the element with one index for each dimension. The indices are not checked.
  template <class... Indices>
  constexpr T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank(), "give one index for each dimension");
    size_t offset = 0;
    size_t dimension = 0;
    ((offset = offset * extents_[dimension++] + static_cast<size_t>(indices)), ...);
    return start_[offset];
  }

  /// Returns a pointer to the first element.
  constexpr T* begin() const { return start_; }
  /// Returns a pointer just past the last element.
  constexpr T* end() const { return start_ + size(); }
  /// Returns a read-only pointer to the first element.
  constexpr const T* cbegin() const { return begin(); }
  /// Returns a read-only pointer just past the last element.
  constexpr const T* cend() const { return end(); }
  /// Returns an iterator that goes round all the elements again and again.
  constexpr auto begin_circular() const { return aie::begin_circular(start_, size()); }
  /// Returns a read-only iterator that goes round all the elements again and again.
  constexpr auto cbegin_circular() const { return aie::cbegin_circular(start_, size()); }

 private:
  T* start_;
  std::array<size_t, sizeof...(Extents)> extents_ = {Extents...};
};

/// A view that promises the device's compiler that no other pointer reaches its memory. Here it is
/// the plain one.
template <class T, size_t... Extents>
using restrict_mdspan = mdspan<T, Extents...>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define IRONSAND_SPANS(name)                                               \
  template <class T, size_t A = dynamic_extent>                            \
  using name = mdspan<T, A>;                                               \
  template <class T, size_t A = dynamic_extent>                            \
  using name##_1d = mdspan<T, A>;                                          \
  template <class T, size_t A = dynamic_extent, size_t B = dynamic_extent> \
  using name##_2d = mdspan<T, A, B>;                                       \
  template <class T, size_t A = dynamic_extent, size_t B = dynamic_extent, \
            size_t C = dynamic_extent>                                     \
  using name##_3d = mdspan<T, A, B, C>;                                    \
  template <class T, size_t A = dynamic_extent, size_t B = dynamic_extent, \
            size_t C = dynamic_extent, size_t D = dynamic_extent>          \
  using name##_4d = mdspan<T, A, B, C, D>;
/// `span`, and `span_1d` to `span_4d`, are an `mdspan` of that many dimensions whose extents are
/// dynamic by default.
IRONSAND_SPANS(span)
/// `restrict_span`, and `restrict_span_1d` to `restrict_span_4d`, are the same for a
/// `restrict_mdspan`.
IRONSAND_SPANS(restrict_span)
#undef IRONSAND_SPANS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
