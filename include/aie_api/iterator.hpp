#pragma once

/// @file
/// Iterators that walk memory an element or a vector at a time: straight on, round a ring, or by a
/// pattern of steps. The buffer streams at the end do the same through `pop` and `push`.

#include <array>
#include <tuple>

#include "memory.hpp"

namespace aie {

/// Stands for a size that is given at run time.
constexpr size_t dynamic_extent = ~size_t{0};

namespace detail {

/// How many `T` a pointer moves for one vector, or for one element if `N` is 0.
template <class T, unsigned N>
constexpr ptrdiff_t stride_of = N == 0 ? 1 : N * type_bits_v<std::remove_cv_t<T>> / (8 * sizeof(T));

}  // namespace detail

/// Stands for a vector in memory at any address. Reading it loads the vector, and assigning to it
/// stores one.
template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class unaligned_vector_ref {
 public:
  /// The register that it loads and stores.
  using vector_type = detail::vector_at<T, N>;
  /// What each lane of that register holds.
  using value_type = typename vector_type::value_type;
  /// Returns how many lanes the vector has.
  static constexpr unsigned size() { return N; }

  /// Refers to the `N` elements that start at `at`. The promise of alignment is ignored.
  constexpr unaligned_vector_ref(T* at, unsigned /*alignment*/ = 1) : at_(at) {}
  unaligned_vector_ref(const unaligned_vector_ref&) = default;

  /// Loads the vector from memory.
  IRONSAND_ALWAYS_INLINE operator vector_type() const { return load_unaligned_v<N>(at_); }
  /// Stores a vector to memory.
  IRONSAND_ALWAYS_INLINE unaligned_vector_ref& operator=(const vector_type& value) {
    store_unaligned_v(at_, value);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns the vector.
  IRONSAND_ALWAYS_INLINE unaligned_vector_ref& operator=(const unaligned_vector_ref& other) {
    return *this = vector_type(other);
  }

 private:
  T* at_;
};

/// Walks memory a vector of `N` elements at a time, from an address that need not be aligned.
template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none>
class unaligned_vector_iterator {
 public:
  /// The vector that each step covers.
  using value_type = detail::vector_at<T, N>;

  /// Starts with the vector whose first element is at `start`.
  constexpr unaligned_vector_iterator(T* start) : at_(start) {}

  /// Returns the current vector if `T` is const, and otherwise a reference that can also be
  /// assigned to.
  IRONSAND_ALWAYS_INLINE auto operator*() const {
    if constexpr (std::is_const_v<T>) {
      return load_unaligned_v<N>(at_);
    } else {
      return unaligned_vector_ref<T, N>(at_);
    }
  }
  /// Moves on by one vector.
  constexpr unaligned_vector_iterator& operator++() {
    at_ += detail::stride_of<T, N>;
    return *this;
  }
  constexpr unaligned_vector_iterator operator++(int) {
    const auto earlier = *this;
    ++*this;
    return earlier;
  }
  /// Two iterators are equal if they are at the same address.
  constexpr bool operator==(const unaligned_vector_iterator&) const = default;

 private:
  T* at_;
};

/// Goes round and round an array of `Size` elements. Each step is a vector of `N` elements, or a
/// single element if `N` is 0.
template <class T, unsigned N, size_t Size = dynamic_extent,
          aie_dm_resource = aie_dm_resource::none>
class vector_circular_iterator {
 public:
  /// Starts at the beginning of an array whose length is `Size`.
  constexpr vector_circular_iterator(T* start)
    requires(Size != dynamic_extent)
      : vector_circular_iterator(start, Size) {}
  /// Starts at the beginning of an array of `size` elements. An empty one ends the kernel with an
  /// error.
  constexpr vector_circular_iterator(T* start, size_t size)
      : start_(start), size_(static_cast<ptrdiff_t>(size)) {
    if (size_ <= 0) detail::misuse("it made a circular iterator over no elements");
  }

  /// Returns a reference to the current vector or element.
  IRONSAND_ALWAYS_INLINE auto& operator*() const {
    if constexpr (N == 0) {
      return start_[offset_];
    } else {
      return *vector_iterator<T, N>(start_ + offset_);
    }
  }
  /// Reaches a member of the current vector or element.
  IRONSAND_ALWAYS_INLINE auto* operator->() const { return &**this; }
  /// Returns a reference to what lies `index` steps on, wrapping round the array.
  IRONSAND_ALWAYS_INLINE auto& operator[](ptrdiff_t index) const { return *(*this + index); }

  /// Moves on by `count` steps, wrapping round the array.
  constexpr vector_circular_iterator& operator+=(ptrdiff_t count) {
    offset_ = (offset_ + count * detail::stride_of<T, N>) % size_;
    if (offset_ < 0) offset_ += size_;
    return *this;
  }
  /// Moves back by `count` steps, wrapping round the array.
  constexpr vector_circular_iterator& operator-=(ptrdiff_t count) { return *this += -count; }
  /// Returns an iterator that is `count` steps further on.
  constexpr auto operator+(ptrdiff_t count) const {
    return vector_circular_iterator(*this) += count;
  }
  /// Returns an iterator that is `count` steps further back.
  constexpr auto operator-(ptrdiff_t count) const { return *this + -count; }
  /// Moves on by one step, and from the end of the array to its start.
  constexpr vector_circular_iterator& operator++() { return *this += 1; }
  /// Moves back by one step, and from the start of the array to its end.
  constexpr vector_circular_iterator& operator--() { return *this -= 1; }
  constexpr auto operator++(int) { return ++*this - 1; }
  constexpr auto operator--(int) { return --*this + 1; }
  /// Two iterators are equal if they are at the same place of the same array.
  constexpr bool operator==(const vector_circular_iterator&) const = default;

 private:
  T* start_;
  ptrdiff_t size_;
  ptrdiff_t offset_ = 0;
};

/// Walks single elements. It moves by each of its `Steps` distances in turn, and then starts on
/// them again.
template <class T, unsigned Steps>
class pattern_iterator {
 public:
  /// Starts at `start`. The distances are in elements, and may be negative.
  template <class... Each>
    requires(sizeof...(Each) == Steps && Steps > 0)
  constexpr pattern_iterator(T* start, Each... steps)
      : at_(start), steps_{static_cast<ptrdiff_t>(steps)...} {}

  /// Returns a reference to the current element.
  constexpr T& operator*() const { return *at_; }
  /// Reaches a member of the current element.
  constexpr T* operator->() const { return at_; }
  /// Moves by the next of its distances.
  constexpr pattern_iterator& operator++() {
    at_ += steps_[next_];
    next_ = (next_ + 1) % Steps;
    return *this;
  }
  constexpr pattern_iterator operator++(int) {
    const auto earlier = *this;
    ++*this;
    return earlier;
  }
  /// Two iterators are equal if they are at the same address, whichever distance is next.
  constexpr bool operator==(const pattern_iterator& other) const { return at_ == other.at_; }

 private:
  T* at_;
  std::array<ptrdiff_t, Steps> steps_;
  unsigned next_ = 0;
};

/// A `pattern_iterator` through which elements can only be read.
template <class T, unsigned Steps>
using const_pattern_iterator = pattern_iterator<const T, Steps>;
/// An `unaligned_vector_iterator` through which vectors can only be read.
template <class T, unsigned N, aie_dm_resource Bank = aie_dm_resource::none>
using const_unaligned_vector_iterator = unaligned_vector_iterator<const T, N, Bank>;

// Each circular iterator comes in four forms, which are one class here: for vectors or elements,
// and with or without random access. `Element` is `T` or `const T`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define IRONSAND_CIRCULAR_TYPES(prefix, Element)                                                 \
  template <class T, size_t Size = dynamic_extent, aie_dm_resource Bank = aie_dm_resource::none> \
  using prefix##circular_iterator = vector_circular_iterator<Element, 0, Size, Bank>;            \
  template <class T, size_t Size, aie_dm_resource Bank = aie_dm_resource::none>                  \
  using prefix##random_circular_iterator = vector_circular_iterator<Element, 0, Size, Bank>;     \
  template <class T, unsigned N, size_t Size, aie_dm_resource Bank = aie_dm_resource::none>      \
  using prefix##vector_random_circular_iterator =                                                \
      vector_circular_iterator<Element, N, Size, Bank>;
/// `circular_iterator` and `random_circular_iterator` go round an array by elements, and
/// `vector_random_circular_iterator` by vectors. Here all of them can jump by any distance.
IRONSAND_CIRCULAR_TYPES(, T)
/// The same three circular iterators with `const_` in front, through which memory can only be read.
IRONSAND_CIRCULAR_TYPES(const_, const T)
#undef IRONSAND_CIRCULAR_TYPES
/// A `vector_circular_iterator` through which vectors can only be read.
template <class T, unsigned N, size_t Size = dynamic_extent,
          aie_dm_resource Bank = aie_dm_resource::none>
using const_vector_circular_iterator = vector_circular_iterator<const T, N, Size, Bank>;

// The size is an argument, a template argument, or that of an array.
#define IRONSAND_BEGIN_CIRCULAR(of_elements, of_vectors, Element)                           \
  template <aie_dm_resource Bank = aie_dm_resource::none, class T>                          \
  constexpr auto of_elements(Element* start, size_t size) {                                 \
    return circular_iterator<Element, dynamic_extent, Bank>(start, size);                   \
  }                                                                                         \
  template <size_t Size, aie_dm_resource Bank = aie_dm_resource::none, class T>             \
  constexpr auto of_elements(Element* start) {                                              \
    return circular_iterator<Element, Size, Bank>(start);                                   \
  }                                                                                         \
  template <aie_dm_resource Bank = aie_dm_resource::none, class T, size_t Size>             \
  constexpr auto of_elements(Element(&array)[Size]) {                                       \
    return circular_iterator<Element, Size, Bank>(array);                                   \
  }                                                                                         \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>              \
  constexpr auto of_vectors(Element* start, size_t size) {                                  \
    return vector_circular_iterator<Element, N, dynamic_extent, Bank>(start, size);         \
  }                                                                                         \
  template <unsigned N, size_t Size, aie_dm_resource Bank = aie_dm_resource::none, class T> \
  constexpr auto of_vectors(Element* start) {                                               \
    return vector_circular_iterator<Element, N, Size, Bank>(start);                         \
  }                                                                                         \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T, size_t Size> \
  constexpr auto of_vectors(Element(&array)[Size]) {                                        \
    return vector_circular_iterator<Element, N, Size, Bank>(array);                         \
  }
/// `begin_circular` returns an iterator that goes round an array by elements, and
/// `begin_vector_circular` one that goes by vectors of `N`. The array's length is an argument, a
/// template argument, or taken from its type.
IRONSAND_BEGIN_CIRCULAR(begin_circular, begin_vector_circular, T)
/// The forms of `begin_circular` and `begin_vector_circular` whose iterators only read.
IRONSAND_BEGIN_CIRCULAR(cbegin_circular, cbegin_vector_circular, const T)
/// The forms of `begin_circular` and `begin_vector_circular` whose iterators can also jump on the
/// device.
IRONSAND_BEGIN_CIRCULAR(begin_random_circular, begin_vector_random_circular, T)
/// The forms of `begin_circular` and `begin_vector_circular` whose iterators can also jump on the
/// device, and only read.
IRONSAND_BEGIN_CIRCULAR(cbegin_random_circular, cbegin_vector_random_circular, const T)
#undef IRONSAND_BEGIN_CIRCULAR

#define IRONSAND_BEGIN(c, Element)                                                \
  template <aie_dm_resource = aie_dm_resource::none, class T>                     \
  constexpr Element* c##begin(Element* start, size_t /*size*/) {                  \
    return start;                                                                 \
  }                                                                               \
  template <aie_dm_resource = aie_dm_resource::none, class T>                     \
  constexpr Element* c##end(Element* start, size_t size) {                        \
    return start + size;                                                          \
  }                                                                               \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class T>    \
  constexpr auto c##begin_unaligned_vector(Element* start) {                      \
    return unaligned_vector_iterator<Element, N, Bank>(start);                    \
  }                                                                               \
  template <unsigned N, aie_dm_resource Bank = aie_dm_resource::none, class... T> \
  constexpr auto c##begin_vectors(Element*... starts) {                           \
    return std::make_tuple(begin_vector<N, Bank>(starts)...);                     \
  }                                                                               \
  template <unsigned Steps, class T, class... Each>                               \
  constexpr auto c##begin_pattern(Element* start, Each... steps) {                \
    return pattern_iterator<Element, Steps>(start, steps...);                     \
  }
/// `begin` and `end` return pointers to the start and the end of `size` elements.
/// `begin_unaligned_vector` and `begin_pattern` return the iterators of those names.
/// `begin_vectors` returns a tuple with a `vector_iterator` for each pointer.
IRONSAND_BEGIN(, T)
/// The same five functions with `c` in front, whose results can only read.
IRONSAND_BEGIN(c, const T)
#undef IRONSAND_BEGIN
// NOLINTEND(bugprone-macro-parentheses)

/// Returns a pointer to the first element of an array.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned Size>
constexpr T* begin(T (&array)[Size]) {
  return array;
}
/// Returns a pointer just past the last element of an array.
template <aie_dm_resource = aie_dm_resource::none, class T, unsigned Size>
constexpr T* end(T (&array)[Size]) {
  return array + Size;
}

namespace detail {

/// `T` is const for a stream that is read.
template <class T, unsigned N, bool is_aligned>
class buffer_stream {
 public:
  using vector_type = vector_at<T, N>;
  using value_type = vector_type;

  constexpr explicit buffer_stream(T* start) : at_(start) {}

  IRONSAND_ALWAYS_INLINE vector_type pop()
    requires std::is_const_v<T>
  {
    T* const from = std::exchange(at_, at_ + stride_of<T, N>);
    return is_aligned ? load_v<N>(from) : load_unaligned_v<N>(from);
  }
  IRONSAND_ALWAYS_INLINE void push(const vector_type& value)
    requires(!std::is_const_v<T>)
  {
    T* const to = std::exchange(at_, at_ + stride_of<T, N>);
    is_aligned ? store_v(to, value) : store_unaligned_v(to, value);
  }
  IRONSAND_ALWAYS_INLINE buffer_stream& operator>>(vector_type& value) {
    value = pop();
    return *this;
  }
  IRONSAND_ALWAYS_INLINE buffer_stream& operator<<(const vector_type& value) {
    push(value);
    return *this;
  }

 private:
  T* at_;
};

}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define IRONSAND_BUFFER_STREAM(name, Element, is_aligned)                 \
  template <class T, unsigned N, aie_dm_resource = aie_dm_resource::none> \
  using name = detail::buffer_stream<Element, N, is_aligned>;             \
  template <unsigned N, aie_dm_resource = aie_dm_resource::none, class T> \
  constexpr name<T, N> make_##name(Element* start) {                      \
    return name<T, N>(start);                                             \
  }
/// A stream whose `pop` or `>>` loads one aligned vector after another, and the `make_` function
/// that starts one at a pointer.
IRONSAND_BUFFER_STREAM(vector_input_buffer_stream, const T, true)
/// A stream whose `push` or `<<` stores one aligned vector after another, and the `make_` function
/// that starts one at a pointer.
IRONSAND_BUFFER_STREAM(vector_output_buffer_stream, T, true)
/// A stream whose `pop` or `>>` loads one vector after another from any address, and the `make_`
/// function that starts one at a pointer.
IRONSAND_BUFFER_STREAM(unaligned_vector_input_buffer_stream, const T, false)
/// A stream whose `push` or `<<` stores one vector after another at any address, and the `make_`
/// function that starts one at a pointer.
IRONSAND_BUFFER_STREAM(unaligned_vector_output_buffer_stream, T, false)
#undef IRONSAND_BUFFER_STREAM
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace aie
