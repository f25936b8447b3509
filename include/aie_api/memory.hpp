#pragma once

/// @file
/// Loads and stores of vectors, and the plain iterator over them. As on the device, an aligned
/// access silently rounds its address down. The sanitizer reports where that changes an address.

#include "vector.hpp"

namespace aie {

namespace detail {

template <class T, unsigned N>
using vector_at =
    vector<std::remove_cv_t<T>, N != 0 ? N : native_vector_length_v<std::remove_cv_t<T>>>;

template <class T>
IRONSAND_INLINE std::remove_volatile_t<T>* without_volatile(T* pointer) {
  IRONSAND_REFUSE_IF(volatile_pointer, std::is_volatile_v<T>);
  return const_cast<std::remove_volatile_t<T>*>(pointer);
}

template <class T>
IRONSAND_INLINE T* rounded_down(T* pointer, size_t bytes) {
  require(bytes != 0 && (bytes & (bytes - 1)) == 0,
          "it rounded an address down to a size that is not a power of two");
  return (T*)((const char*)pointer - reinterpret_cast<uintptr_t>(pointer) % bytes);
}

}  // namespace detail

/// The number of bytes that `load_v` and `store_v` round an address down to a multiple of, for `N`
/// lanes of `T`.
template <class T, unsigned N>
constexpr unsigned vector_ldst_align_v =
    detail::alignment_for(N * detail::type_bits_v<std::remove_cv_t<T>> / 8);

/// Loads `N` elements from an aligned address. Without `N`, it loads the type's usual vector
/// length.
template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_v(T* from) {
  detail::vector_at<T, N> value;
  value.load(detail::without_volatile(from));
  return value;
}

/// Loads `N` elements from any address. The promise of alignment, a speed hint for the device, is
/// ignored.
template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_unaligned_v(T* from,
                                                                unsigned /*aligned_elems*/ = 1) {
  detail::vector_at<T, N> value;
  value.load_unaligned(detail::without_volatile(from));
  return value;
}

/// Loads a vector after rounding the address down to a multiple of `elements` elements, on purpose.
template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_floor_v(T* from, unsigned elements = N) {
  return load_v<N>(from - reinterpret_cast<uintptr_t>(from) / sizeof(T) % elements);
}

/// Stores a vector at an aligned address, and returns `to`.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_v(T* to, const vector<std::remove_cv_t<T>, N>& value) {
  value.store(detail::without_volatile(to));
  return to;
}

/// Stores a vector at any address, and returns `to`. The promise of alignment is ignored.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_unaligned_v(T* to, const vector<std::remove_cv_t<T>, N>& value,
                                            unsigned /*aligned_elems*/ = 1) {
  value.store_unaligned(detail::without_volatile(to));
  return to;
}

/// Loads a vector after rounding the address down to a multiple of `bytes`, which must be a power
/// of two.
template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_floor_bytes_v(T* from, size_t bytes) {
  return load_v<N>(detail::rounded_down(from, bytes));
}

/// Stores a vector after rounding the address down to a multiple of `bytes`, which must be a power
/// of two.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_floor_bytes_v(T* to, const vector<T, N>& value, size_t bytes) {
  return store_v(detail::rounded_down(to, bytes), value);
}

/// Stores a vector after rounding the address down to a multiple of `elements` elements, on
/// purpose.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_floor_v(T* to, const vector<T, N>& value, unsigned elements = N) {
  return store_floor_bytes_v(to, value, elements * sizeof(T));
}

/// Walks aligned memory a vector of `N` elements at a time. With a const `T` it only reads.
template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class vector_iterator {
 public:
  /// The vector that each step covers.
  using value_type = detail::vector_at<T, N>;
  /// What `*` gives, which is const if `T` is.
  using reference = std::conditional_t<std::is_const_v<T>, const value_type&, value_type&>;

  /// Starts with the vector whose first element is at `start`.
  constexpr vector_iterator(T* start = nullptr) : at_(start) {}

  /// Returns a reference to the current vector, with its address rounded down as for `load_v`.
  IRONSAND_ALWAYS_INLINE reference operator*() const {
    // It may be a store, but nothing here can tell.
    detail::count_load(sizeof(value_type));
    T* const place = detail::aligned_down(at_, alignof(value_type));
    return *reinterpret_cast<std::remove_reference_t<reference>*>(place);
  }
  /// Reaches a member of the current vector.
  IRONSAND_ALWAYS_INLINE auto* operator->() const { return &**this; }
  /// Returns a reference to the vector that lies `index` vectors on.
  IRONSAND_ALWAYS_INLINE reference operator[](ptrdiff_t index) const { return *(*this + index); }

  /// Returns an iterator that is `count` vectors further on.
  constexpr vector_iterator operator+(ptrdiff_t count) const { return at_ + count * step; }
  /// Returns an iterator that is `count` vectors further back.
  constexpr vector_iterator operator-(ptrdiff_t count) const { return *this + -count; }
  /// Returns how many vectors lie between two iterators. The device refuses this.
  constexpr ptrdiff_t operator-(const vector_iterator& other) const {
    IRONSAND_REFUSE(iterator_difference, T);
    return (at_ - other.at_) / step;
  }
  /// Moves on by `count` vectors.
  constexpr vector_iterator& operator+=(ptrdiff_t count) { return *this = *this + count; }
  /// Moves back by `count` vectors.
  constexpr vector_iterator& operator-=(ptrdiff_t count) { return *this = *this - count; }
  /// Moves on by one vector.
  constexpr vector_iterator& operator++() { return *this += 1; }
  /// Moves back by one vector.
  constexpr vector_iterator& operator--() { return *this -= 1; }
  constexpr vector_iterator operator++(int) { return ++*this - 1; }
  constexpr vector_iterator operator--(int) { return --*this + 1; }
  /// Two iterators are equal if they are at the same address.
  constexpr bool operator==(const vector_iterator&) const = default;

 private:
  static constexpr ptrdiff_t step = sizeof(value_type) / sizeof(T);
  T* at_;
};

/// A `vector_iterator` through which vectors can only be read.
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_vector_iterator = vector_iterator<const T, N, Bank>;
/// An iterator that promises the device's compiler that no other pointer reaches its memory. Here
/// it is the plain one.
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using restrict_vector_iterator = vector_iterator<T, N, Bank>;
/// A `restrict_vector_iterator` through which vectors can only be read.
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_restrict_vector_iterator = vector_iterator<const T, N, Bank>;

/// Returns an iterator over vectors of `N` elements, which starts at an aligned address.
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<T, N, Bank> begin_vector(T* start) {
  return start;
}
/// Does what `begin_vector` does, and promises that no other pointer reaches the memory.
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<T, N, Bank> begin_restrict_vector(T* start) {
  return start;
}
/// Does what `begin_vector` does, for an iterator that only reads.
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<const T, N, Bank> cbegin_vector(const T* start) {
  return start;
}
/// Does what `begin_restrict_vector` does, for an iterator that only reads.
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<const T, N, Bank> cbegin_restrict_vector(const T* start) {
  return start;
}

}  // namespace aie

using aie::aie_dm_resource;
