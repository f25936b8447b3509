#pragma once

// A span views memory as a row-major array of one or more dimensions. Each size is a template
// argument, or else is `dynamic_extent` and is given to the constructor.

#include "iterator.hpp"

namespace aie {

template <class T, size_t... Extents>
class mdspan {
 public:
  using value_type = T;
  using pointer = T*;
  using reference = T&;

  static constexpr size_t rank() { return sizeof...(Extents); }
  static constexpr size_t rank_dynamic() { return (size_t{Extents == dynamic_extent} + ...); }
  static constexpr size_t rank_static() { return rank() - rank_dynamic(); }
  static constexpr bool is_static() { return rank_dynamic() == 0; }

  template <class... Sizes>
  constexpr mdspan(T* start, Sizes... sizes) : start_(start) {
    static_assert(sizeof...(Sizes) == rank_dynamic(), "give one size for each dynamic extent");
    const size_t given[] = {static_cast<size_t>(sizes)..., 0};
    for (const size_t* next = given; size_t& each : extents_) {
      if (each == dynamic_extent) each = *next++;
    }
  }

  constexpr size_t extent(size_t dimension) const { return extents_[dimension]; }
  constexpr size_t size() const {
    size_t product = 1;
    for (const size_t each : extents_) product *= each;
    return product;
  }

  template <class... Indices>
  constexpr T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank(), "give one index for each dimension");
    size_t offset = 0;
    size_t dimension = 0;
    ((offset = offset * extents_[dimension++] + static_cast<size_t>(indices)), ...);
    return start_[offset];
  }

  constexpr T* begin() const { return start_; }
  constexpr T* end() const { return start_ + size(); }
  constexpr const T* cbegin() const { return begin(); }
  constexpr const T* cend() const { return end(); }
  constexpr auto begin_circular() const { return aie::begin_circular(start_, size()); }
  constexpr auto cbegin_circular() const { return aie::cbegin_circular(start_, size()); }

 private:
  T* start_;
  std::array<size_t, sizeof...(Extents)> extents_ = {Extents...};
};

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
IRONSAND_SPANS(span)
IRONSAND_SPANS(restrict_span)
#undef IRONSAND_SPANS
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
