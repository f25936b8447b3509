#pragma once

// These are the loads and stores of vectors, and the plain iterator over them. An aligned access
// rounds its address down, as the device does.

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

/// The bytes that the address of such a vector is rounded down to.
template <class T, unsigned N>
constexpr unsigned vector_ldst_align_v =
    detail::alignment_for(N * detail::type_bits_v<std::remove_cv_t<T>> / 8);

template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_v(T* from) {
  detail::vector_at<T, N> value;
  value.load(detail::without_volatile(from));
  return value;
}

template <unsigned N = 0, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_unaligned_v(T* from,
                                                                unsigned /*aligned_elems*/ = 1) {
  detail::vector_at<T, N> value;
  value.load_unaligned(detail::without_volatile(from));
  return value;
}

/// Rounds the address down to a multiple of `elements` on purpose.
template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_floor_v(T* from, unsigned elements = N) {
  return load_v<N>(from - reinterpret_cast<uintptr_t>(from) / sizeof(T) % elements);
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_v(T* to, const vector<std::remove_cv_t<T>, N>& value) {
  value.store(detail::without_volatile(to));
  return to;
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_unaligned_v(T* to, const vector<std::remove_cv_t<T>, N>& value,
                                            unsigned /*aligned_elems*/ = 1) {
  value.store_unaligned(detail::without_volatile(to));
  return to;
}

template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T>
IRONSAND_ALWAYS_INLINE detail::vector_at<T, N> load_floor_bytes_v(T* from, size_t bytes) {
  return load_v<N>(detail::rounded_down(from, bytes));
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_floor_bytes_v(T* to, const vector<T, N>& value, size_t bytes) {
  return store_v(detail::rounded_down(to, bytes), value);
}

template <aie_dm_resource = aie_dm_resource::none, class T, unsigned N>
IRONSAND_ALWAYS_INLINE T* store_floor_v(T* to, const vector<T, N>& value, unsigned elements = N) {
  return store_floor_bytes_v(to, value, elements * sizeof(T));
}

/// Walks memory a vector at a time. `T` is const for one that only reads.
template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class vector_iterator {
 public:
  using value_type = detail::vector_at<T, N>;
  using reference = std::conditional_t<std::is_const_v<T>, const value_type&, value_type&>;

  constexpr vector_iterator(T* start = nullptr) : at_(start) {}

  IRONSAND_ALWAYS_INLINE reference operator*() const {
    // It may be a store, but nothing here can tell.
    detail::count_load(sizeof(value_type));
    T* const place = detail::aligned_down(at_, alignof(value_type));
    return *reinterpret_cast<std::remove_reference_t<reference>*>(place);
  }
  IRONSAND_ALWAYS_INLINE auto* operator->() const { return &**this; }
  IRONSAND_ALWAYS_INLINE reference operator[](ptrdiff_t index) const { return *(*this + index); }

  constexpr vector_iterator operator+(ptrdiff_t count) const { return at_ + count * step; }
  constexpr vector_iterator operator-(ptrdiff_t count) const { return *this + -count; }
  constexpr ptrdiff_t operator-(const vector_iterator& other) const {
    IRONSAND_REFUSE(iterator_difference, T);
    return (at_ - other.at_) / step;
  }
  constexpr vector_iterator& operator+=(ptrdiff_t count) { return *this = *this + count; }
  constexpr vector_iterator& operator-=(ptrdiff_t count) { return *this = *this - count; }
  constexpr vector_iterator& operator++() { return *this += 1; }
  constexpr vector_iterator& operator--() { return *this -= 1; }
  constexpr vector_iterator operator++(int) { return ++*this - 1; }
  constexpr vector_iterator operator--(int) { return --*this + 1; }
  constexpr bool operator==(const vector_iterator&) const = default;

 private:
  static constexpr ptrdiff_t step = sizeof(value_type) / sizeof(T);
  T* at_;
};

template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_vector_iterator = vector_iterator<const T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using restrict_vector_iterator = vector_iterator<T, N, Bank>;
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_restrict_vector_iterator = vector_iterator<const T, N, Bank>;

template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<T, N, Bank> begin_vector(T* start) {
  return start;
}
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<T, N, Bank> begin_restrict_vector(T* start) {
  return start;
}
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<const T, N, Bank> cbegin_vector(const T* start) {
  return start;
}
template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>
constexpr vector_iterator<const T, N, Bank> cbegin_restrict_vector(const T* start) {
  return start;
}

}  // namespace aie

using aie::aie_dm_resource;
