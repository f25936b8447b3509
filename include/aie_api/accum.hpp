#pragma once

// This is `aie::accum`, the wide register that products are summed in. Going from it to a vector is
// where the core's rounding and saturation apply.

#include "vector.hpp"

namespace aie {

template <class T, unsigned N>
class block_vector;

namespace detail {

template <class A, class B>
constexpr auto default_tag() {
  constexpr bool is_complex = is_complex_v<A> || is_complex_v<B>;
  constexpr unsigned a_bits = type_bits_v<part_of<A>>;
  constexpr unsigned b_bits = type_bits_v<part_of<B>>;
  if constexpr (is_floating_point_v<A> || is_floating_point_v<B> || is_block_type_v<B>) {
    return std::conditional_t<is_complex, caccfloat, accfloat>();
  } else if constexpr (a_bits >= 32 && b_bits >= 32) {
    return std::conditional_t<is_complex, cacc64, acc64>();
  } else if constexpr (a_bits >= 32 || b_bits >= 32 || is_complex) {
    return std::conditional_t<is_complex, cacc48, acc48>();
  } else {
    return acc32();
  }
}

/// The accumulator for products of `A` and `B`.
template <class Tag, class A, class B>
using tag_or_default =
    std::conditional_t<std::is_same_v<Tag, accauto>, decltype(default_tag<A, B>()), Tag>;

template <class A, class B>
constexpr bool has_same_lanes =
    std::is_same_v<simd<lane_of<A>, element<A>::parts>, simd<lane_of<B>, element<B>::parts>>;

}  // namespace detail

enum class AccumClass { Int, CInt, FP, CFP };

template <class Tag, unsigned N>
class accum : public detail::register_of<accum, Tag, N> {
  static_assert(detail::is_tag<Tag>, "an accumulator needs a tag such as acc32 or accfloat");
  using lane = detail::lane_of<Tag>;
  IRONSAND_REFUSE_IF(complex_vector, detail::is_complex_v<Tag>);
  IRONSAND_REFUSE_IF(small_accumulator,
                     !detail::is_complex_v<Tag> && N < (std::is_same_v<lane, int32_t> ? 8 : 4));

 public:
  using native_type = accum;
  using storage_t = accum;

  static constexpr unsigned accum_bits() { return 8 * sizeof(lane); }
  static constexpr unsigned accum_min_bits() { return detail::element<Tag>::asked_bits; }
  static constexpr unsigned value_bits() { return detail::type_bits_v<Tag>; }
  static constexpr unsigned memory_bits() { return value_bits(); }
  static constexpr AccumClass value_class() {
    if (accum::is_floating_point()) return accum::is_complex() ? AccumClass::CFP : AccumClass::FP;
    return accum::is_complex() ? AccumClass::CInt : AccumClass::Int;
  }

  accum() = default;

  template <class Other>
    requires detail::has_same_lanes<Tag, Other>
  IRONSAND_INLINE accum(const accum<Other, N>& other) {
    this->copy_bits(other);
  }

  template <class T>
  IRONSAND_INLINE explicit accum(const vector<T, N>& from, int shift = 0) {
    from_vector(from, shift);
  }

  template <class T>
  explicit accum(const block_vector<T, N>& from) : accum(from.to_accum()) {}

  /// A cast between native types, which keeps the bits.
  template <detail::Register From>
    requires(From::bits() == N * detail::type_bits_v<Tag> &&
             (From::size() != N ||
              (Accum<From> && !detail::has_same_lanes<Tag, typename From::value_type>)))
  IRONSAND_INLINE explicit accum(const From& from) {
    this->copy_bits(from);
  }

  template <class T>
  IRONSAND_INLINE accum& operator=(const vector<T, N>& from) {
    from_vector(from);
    return *this;
  }

  template <class T>
  accum& operator=(const block_vector<T, N>& from) {
    return *this = from.to_accum();
  }

  /// Widens, and shifts integers to the left.
  template <class T>
  IRONSAND_INLINE void from_vector(const vector<T, N>& from, int shift = 0) {
    static_assert(detail::is_complex_v<T> == detail::is_complex_v<Tag>,
                  "a complex vector needs a complex accumulator, and a real one a real one");
    if constexpr (detail::is_floating_point_v<T> != detail::is_floating_point_v<Tag>) {
      // The registers are the same, and kernels do keep floats in an acc32.
      static_assert(sizeof from == sizeof(accum),
                    "floats need accfloat, and integers an integer tag");
      this->copy_bits(from);
    } else if constexpr (detail::is_floating_point_v<T>) {
      this->copy_bits(detail::lanes(from));
    } else {
      detail::require(static_cast<unsigned>(shift) < accum_bits(),
                      "it shifted by more than the accumulator's width");
      const auto wide = detail::convert<lane>(detail::lanes(from));
      this->copy_bits(detail::view<std::make_unsigned_t<lane>>(wide) << shift);
    }
  }

  template <class T>
  void from_vector(const block_vector<T, N>& from, int /*shift*/ = 0) {
    *this = from.to_accum();
  }

  /// Takes the bits as signed or not, whatever their type says.
  template <class T>
  IRONSAND_INLINE void from_vector_sign(const vector<T, N>& from, bool is_signed, int shift = 0) {
    if constexpr (detail::is_floating_point_v<T>) {
      from_vector(from, shift);
    } else if (is_signed) {
      from_vector(from.template cast_to<detail::with_sign_t<T, true>>(), shift);
    } else {
      from_vector(from.template cast_to<detail::with_sign_t<T, false>>(), shift);
    }
  }

  /// Saturates to the range of signed or of unsigned numbers, whatever `T` says.
  template <class T>
  IRONSAND_INLINE auto to_vector_sign(bool is_signed, int shift = 0) const {
    if constexpr (detail::is_floating_point_v<Tag>) {
      return to_vector<T>(shift);
    } else {
      return is_signed ? to_vector<detail::with_sign_t<T, true>>(shift).template cast_to<T>()
                       : to_vector<detail::with_sign_t<T, false>>(shift).template cast_to<T>();
    }
  }

  IRONSAND_INLINE auto to_vector() const
    requires detail::is_floating_point_v<Tag>
  {
    return to_vector<std::conditional_t<detail::is_complex_v<Tag>, cfloat, float>>();
  }

  /// Shifts integers to the right, then rounds and saturates in the core's modes.
  template <class T>
  IRONSAND_INLINE auto to_vector(int shift = 0) const {
    static_assert(detail::is_complex_v<T> == detail::is_complex_v<Tag>,
                  "a complex accumulator gives a complex vector, and a real one a real one");
    if constexpr (detail::is_block_type_v<T>) {
      return block_vector<T, N>(*this);
    } else if constexpr (detail::is_floating_point_v<T> != detail::is_floating_point_v<Tag>) {
      static_assert(sizeof(vector<T, N>) == sizeof(accum),
                    "use to_fixed or to_float to convert between integers and floats");
      return detail::bits_as<vector<T, N>>(*this);
    } else if constexpr (detail::is_floating_point_v<T>) {
      return detail::rounded<vector<T, N>>(detail::lanes(*this));
    } else {
      return detail::from_lanes<vector<T, N>>(
          detail::narrow<detail::part_of<T>>(detail::lanes(*this), shift));
    }
  }
};

template <class T, class From>
IRONSAND_INLINE auto to_vector(const From& from, int shift = 0) {
  return from.template to_vector<T>(shift);
}

template <class Tag, Vector V>
IRONSAND_INLINE accum<Tag, V::size()> from_vector(const V& from, int shift = 0) {
  return accum<Tag, V::size()>(from, shift);
}

}  // namespace aie
