#pragma once

/// @file
/// Vectors, which hold the lanes that a core computes on at once, and the functions that make one.

#include "vector_elem_ref.hpp"

namespace aie {

/// Tells the device's scheduler which banks of memory an access may touch, so that it can overlap
/// accesses to different ones. It changes nothing here.
enum class aie_dm_resource {
  none,   ///< Makes no promise.
  a,      ///< Only the first bank.
  b,      ///< Only the second bank.
  c,      ///< Only the third bank.
  d,      ///< Only the fourth bank.
  stack,  ///< Only the core's stack.
  ab,     ///< The first or the second bank.
  ac,     ///< The first or the third bank.
  ad,     ///< The first or the fourth bank.
  bc,     ///< The second or the third bank.
  bd,     ///< The second or the fourth bank.
  cd,     ///< The third or the fourth bank.
};

namespace detail {

/// An element of a vector of 4-bit numbers, which has no address.
template <class T>
class nibble_ref {
 public:
  nibble_ref(uint8& byte, unsigned shift) : byte_(&byte), shift_(shift) {}
  nibble_ref(const nibble_ref&) = default;
  T get() const { return T(*byte_ >> shift_); }
  operator int() const { return get(); }
  nibble_ref& operator=(int value) {
    *byte_ = static_cast<uint8>((*byte_ & ~(15 << shift_)) | (value & 15) << shift_);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns the element.
  nibble_ref& operator=(const nibble_ref& other) { return *this = int(other); }

 private:
  uint8* byte_;
  unsigned shift_;
};

template <class T, unsigned Bits>
using integer_like = std::conditional_t<
    Bits == 4, nibble<std::is_signed_v<lane_of<T>>>,
    std::conditional_t<std::is_signed_v<lane_of<T>>, std::make_signed_t<unsigned_of<Bits / 8>>,
                       unsigned_of<Bits / 8>>>;

/// The integer of the same width, with or without a sign.
template <class T, bool is_signed>
using with_sign_t = integer_like<std::conditional_t<is_signed, int, unsigned>, type_bits_v<T>>;

/// Whether `v[i]` gives a `vector_elem_ref`. A complex number stays a plain reference, for the sake
/// of its members.
template <class T>
constexpr bool has_lane_objects =
#ifdef IRONSAND_PLAIN_HOST
    false;
#else
    !is_complex_v<T> && type_bits_v<T> != 4;
#endif

template <class T>
IRONSAND_ALWAYS_INLINE T* aligned_down(T* pointer, unsigned alignment) {
#ifdef IRONSAND_LOADED_KERNEL
  // The device's compiler aligns a kernel's own array to suit the vectors that are kept in it.
  if (__builtin_dynamic_object_size(pointer, 0) % alignment == 0 &&
      __builtin_dynamic_object_size(pointer, 0) != 0) {
    return pointer;
  }
#endif
  const uintptr_t excess = reinterpret_cast<uintptr_t>(pointer) % alignment;
#ifdef IRONSAND_OBSERVED_KERNEL
  if (excess != 0) ironsand_misaligned((const void*)pointer, alignment);
#endif
  return (T*)((const char*)pointer - excess);
}

}  // namespace detail

/// A register of `N` lanes of `T`. The device wants at least 128 bits. It holds exactly its
/// elements, so a pointer to aligned data may be cast to a pointer to vectors. Naming a lane past
/// the end stops the kernel with an error.
///
/// It shares `size`, `extract`, `insert`, `grow` and `cast_to` with `accum`.
template <class T, unsigned N>
class vector : public detail::register_of<vector, T, N> {
  static_assert(detail::Number<T> && !detail::is_tag<T> && !std::is_same_v<T, double>,
                "the device has no vector of this type");
  IRONSAND_REFUSE_IF(element_type, !detail::is_valid_element_type_v<T>);
  IRONSAND_REFUSE_IF(complex_vector, detail::is_complex_v<T>);
  // These two are native types as well, so only the calls that make them can be refused.
  IRONSAND_REFUSE_IF(small_vector, detail::is_small_vector<T, N> &&
                                       !(N == 4 && detail::is_one_of_v<T, int16, bfloat16>));
  static constexpr bool is_packed = detail::type_bits_v<T> == 4;
  using detail::register_of<vector, T, N>::data_;

  /// Not `memcpy`, which the compiler would merge with the next, losing the line of the first.
  struct [[gnu::packed, gnu::may_alias]] in_memory {
    using cell = detail::unsigned_of<sizeof(T)>;
    using type = detail::simd<cell, is_packed ? N / 2 : N>;
    type value;
  };

 public:
  /// The compiler's own type for this register, which here is the same class.
  using native_type = vector;

  /// The type in which the lanes are kept, which here is the same class.
  using storage_t = vector;

  /// Returns the width of one lane, which is 4 for `int4`.
  static constexpr unsigned type_bits() { return detail::type_bits_v<T>; }

  /// Leaves the lanes unset, as on the device.
  vector() = default;

  /// Sets the first lanes to these values, and the rest to zero. Use `broadcast` to fill every
  /// lane.
  template <detail::Number First, detail::Number... Rest>
  IRONSAND_INLINE explicit vector(const First& first, const Rest&... rest) : vector::register_of{} {
    static_assert(sizeof...(Rest) < N, "there are more values than lanes");
    unsigned index = 0;
    set(T(first), index);
    (set(T(rest), ++index), ...);
  }

  /// Takes the bits of another register of the same size, as a cast between native types does.
  template <detail::Register From>
    requires(From::bits() == N * detail::type_bits_v<T> && !std::is_same_v<From, vector> &&
             !std::is_same_v<From, accum<accfloat, N>>)
  IRONSAND_INLINE explicit vector(const From& from) {
    this->copy_bits(from);
  }

  /// Narrows an accumulator of floats, rounding in the core's mode.
  template <class Tag>
    requires(detail::is_floating_point_v<T> && detail::is_floating_point_v<Tag>)
  IRONSAND_INLINE vector(const accum<Tag, N>& from) : vector(from.template to_vector<T>()) {}

  /// Returns a copy of one lane.
  IRONSAND_INLINE T get(unsigned index) const { return T(const_cast<vector&>(*this).lane(index)); }
  /// Overwrites one lane. Note that the value comes before the index.
  IRONSAND_INLINE void set(T value, unsigned index) { lane(index) = value; }
  /// Returns a copy of one lane of a const vector.
  IRONSAND_INLINE T operator[](unsigned index) const& { return get(index); }
  /// Returns a reference to one lane, as `elem_ref` does.
  IRONSAND_INLINE decltype(auto) operator[](unsigned index) & { return elem_ref(index); }
  /// Returns a plain reference to a lane of a temporary vector, which a `vector_elem_ref` could
  /// outlive.
  IRONSAND_INLINE decltype(auto) operator[](unsigned index) && { return lane(index); }

  /// Returns an object through which one lane can be read and assigned to. For a const vector it
  /// only reads.
  IRONSAND_INLINE decltype(auto) elem_ref(unsigned index) {
    if constexpr (detail::has_lane_objects<T>) {
      check_lane(index);
      return vector_elem_ref<T, N>(*this, index);
    } else {
      return lane(index);
    }
  }
  IRONSAND_INLINE auto elem_ref(unsigned index) const { return elem_const_ref(index); }
  /// Returns an object through which one lane can be read, and which sees later changes to it.
  IRONSAND_INLINE auto elem_const_ref(unsigned index) const {
    check_lane(index);
    return vector_elem_const_ref<T, N>(*this, index);
  }

  /// Moves every element up by one lane, and puts `value` in lane 0. The last element is lost.
  IRONSAND_INLINE vector& push(T value) {
    const auto moved = detail::gather<N>(detail::cells(*this), [](unsigned i) { return i - 1; });
    *this = detail::from_cells<vector>(moved);
    set(value, 0);
    return *this;
  }

  /// Widens each integer to twice its bits, or to `To`.
  template <class To = void>
  IRONSAND_INLINE auto unpack() const {
    IRONSAND_REFUSE_IF(bits_of_floats, detail::is_floating_point_v<T>);
    using wide = std::conditional_t<std::is_void_v<To>,
                                    detail::integer_like<T, 2 * detail::type_bits_v<T>>, To>;
    return detail::from_lanes<vector<wide, N>>(
        detail::convert<detail::lane_of<wide>>(detail::lanes(*this)));
  }

  /// Narrows each integer to half its bits, or to `To`, wrapping or saturating in the core's mode.
  template <class To = void>
  IRONSAND_INLINE auto pack() const {
    IRONSAND_REFUSE_IF(bits_of_floats, detail::is_floating_point_v<T>);
    using narrow = std::conditional_t<std::is_void_v<To>,
                                      detail::integer_like<T, detail::type_bits_v<T> / 2>, To>;
    using room = std::conditional_t<sizeof(T) < 4, int32, int64_t>;
    return detail::from_lanes<vector<narrow, N>>(
        detail::saturate<narrow>(detail::convert<room>(detail::lanes(*this))));
  }

  /// Does what `unpack` does, but `is_signed` decides whether the integers have a sign, whatever
  /// their type says.
  template <class To = void>
  IRONSAND_INLINE auto unpack_sign(bool is_signed) const {
    using result = decltype(unpack<To>());
    using wide = typename result::value_type;
    return is_signed ? detail::bits_as<result>(
                           as<true>().template unpack<detail::with_sign_t<wide, true>>())
                     : detail::bits_as<result>(
                           as<false>().template unpack<detail::with_sign_t<wide, false>>());
  }
  /// Does what `pack` does, but `is_signed` decides whether the integers have a sign, whatever
  /// their type says.
  template <class To = void>
  IRONSAND_INLINE auto pack_sign(bool is_signed) const {
    using result = decltype(pack<To>());
    using narrow = typename result::value_type;
    return is_signed ? detail::bits_as<result>(
                           as<true>().template pack<detail::with_sign_t<narrow, true>>())
                     : detail::bits_as<result>(
                           as<false>().template pack<detail::with_sign_t<narrow, false>>());
  }

  /// Fills the lanes from an aligned address. Any other address is rounded down, as on the device.
  template <aie_dm_resource = aie_dm_resource::none>
  IRONSAND_ALWAYS_INLINE void load(const T* from) {
    load_unaligned(detail::aligned_down(from, alignof(vector)));
  }
  /// Writes the lanes to an aligned address. Any other address is rounded down, as on the device.
  template <aie_dm_resource = aie_dm_resource::none>
  IRONSAND_ALWAYS_INLINE void store(T* to) const {
    store_unaligned(detail::aligned_down(to, alignof(vector)));
  }
  /// Fills the lanes from any address. The promise of alignment is ignored.
  template <aie_dm_resource = aie_dm_resource::none>
  IRONSAND_ALWAYS_INLINE void load_unaligned(const T* from, unsigned /*aligned_elems*/ = 1) {
    IRONSAND_REFUSE_IF(small_vector, detail::is_small_vector<T, N>);
    detail::count_load(sizeof(vector));
    const typename in_memory::type value = reinterpret_cast<const in_memory*>(from)->value;
    this->copy_bits(value);
  }
  /// Writes the lanes to any address. The promise of alignment is ignored.
  template <aie_dm_resource = aie_dm_resource::none>
  IRONSAND_ALWAYS_INLINE void store_unaligned(T* to, unsigned /*aligned_elems*/ = 1) const {
    detail::count_store(sizeof(vector));
    reinterpret_cast<in_memory*>(to)->value = detail::bits_as<typename in_memory::type>(*this);
  }

 private:
  IRONSAND_INLINE static void check_lane(unsigned index) {
    detail::require(index < N, "it used a lane that is past the end of its vector");
  }

  IRONSAND_INLINE decltype(auto) lane(unsigned index) {
    check_lane(index);
    if constexpr (is_packed) {
      return detail::nibble_ref<T>(data_[index / 2], index % 2 * 4);
    } else {
      return reinterpret_cast<T*>(data_)[index];
    }
  }

  template <bool is_signed>
  IRONSAND_INLINE auto as() const {
    return this->template cast_to<detail::with_sign_t<T, is_signed>>();
  }
};

/// Returns a vector of `N` lanes of `T` that all hold `value`. By default it has the value's own
/// type, and that type's usual vector length.
template <class T = void, unsigned N = 0, detail::Number Value>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is a number, or refers to one.
IRONSAND_INLINE auto broadcast(Value value) {
  using E = std::conditional_t<std::is_void_v<T>, detail::plain_t<Value>, T>;
  constexpr unsigned count = N != 0 ? N : native_vector_length_v<E>;
  IRONSAND_REFUSE_IF(small_vector, detail::is_small_vector<E, count>);
  using cell = detail::unsigned_of<sizeof(E)>;
  return detail::from_cells<vector<E, count>>(
      detail::splat<count>(detail::bits_as<cell>(E(value))));
}

/// Returns a vector with 0 in every lane, or an accumulator if `T` is a tag.
template <class T, unsigned N = native_vector_length_v<T>>
IRONSAND_INLINE auto zeros() {
  IRONSAND_REFUSE_IF(small_vector, detail::is_small_vector<T, N>);
  return std::conditional_t<detail::is_tag<T>, accum<T, N>, vector<T, N>>{};
}

/// Returns a single 0 of the type `T`.
template <class T>
constexpr T zero() {
  return T(0);
}

/// Lays registers of one type end to end, with the first in the lowest lanes. They may also be
/// given as a pair or a tuple.
template <detail::Register First, class... Rest>
  requires(std::is_same_v<First, Rest> && ...)
IRONSAND_INLINE auto concat(const First& first, const Rest&... rest) {
  auto whole = first.template grow<First::size() * (1 + sizeof...(Rest))>();
  [[maybe_unused]] unsigned index = 0;
  (whole.insert(++index, rest), ...);
  return whole;
}

template <class A, class B>
IRONSAND_INLINE auto concat(const std::pair<A, B>& halves) {
  return concat(halves.first, halves.second);
}

template <class... Parts>
IRONSAND_INLINE auto concat(const std::tuple<Parts...>& parts) {
  return std::apply([](const Parts&... each) { return concat(each...); }, parts);
}

namespace detail {

/// Two vectors of one type, or a vector and a number that stands for each of its lanes.
template <class A, class B>
concept Lanewise = (Vector<A> && (std::is_same_v<A, B> || Number<B>)) || (Number<A> && Vector<B>);
template <class A, class B>
using vector_among = std::conditional_t<Vector<A>, A, B>;

template <Vector V, class Operand>
IRONSAND_INLINE V as_vector(const Operand& operand) {
  if constexpr (Vector<Operand>) {
    return operand;
  } else {
    return broadcast<typename V::value_type, V::size()>(operand);
  }
}

/// The same for an operand of a lane-by-lane operation, where a number must have the lanes' type.
template <Vector V, class Operand>
IRONSAND_INLINE auto as_operand(const Operand& operand) {
  IRONSAND_REFUSE_IF(scalar_type,
                     !Vector<Operand> && !std::is_same_v<plain_t<Operand>, typename V::value_type>);
  return as_vector<V>(operand);
}

template <Vector V, class Operand>
IRONSAND_INLINE auto lanes_as(const Operand& operand) {
  return lanes(as_operand<V>(operand));
}

}  // namespace detail
}  // namespace aie
