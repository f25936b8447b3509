#pragma once

/// @file
/// Accumulators, the wide registers that products are summed in. The core's rounding and saturation
/// modes apply when an accumulator is narrowed to a vector.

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

/// The sort of number that an accumulator's lanes hold.
enum class AccumClass {
  Int,   ///< Real integers of 32 or 64 bits.
  CInt,  ///< Pairs of 64-bit integers.
  FP,    ///< Real floats of 32 bits.
  CFP,   ///< Pairs of 32-bit floats.
};

/// A register of `N` wide lanes that holds sums of products without rounding them to the factors'
/// type. `Tag` gives the lanes' type, such as `acc32` or `accfloat`. Integer lanes wrap when they
/// overflow.
///
/// It shares `size`, `extract`, `insert`, `grow` and `cast_to` with `vector`.
template <class Tag, unsigned N>
class accum : public detail::register_of<accum, Tag, N> {
  static_assert(detail::is_tag<Tag>, "an accumulator needs a tag such as acc32 or accfloat");
  using lane = detail::lane_of<Tag>;
  IRONSAND_REFUSE_IF(complex_vector, detail::is_complex_v<Tag>);
  IRONSAND_REFUSE_IF(small_accumulator,
                     !detail::is_complex_v<Tag> && N < (std::is_same_v<lane, int32_t> ? 8 : 4));

 public:
  /// The compiler's own type for this register, which here is the same class.
  using native_type = accum;
  /// The type in which the lanes are kept, which here is the same class.
  using storage_t = accum;

  /// Returns the width that a lane, or each part of a complex lane, really has: 32 or 64.
  static constexpr unsigned accum_bits() { return 8 * sizeof(lane); }
  /// Returns the width that the tag asks for, such as 48 for `acc48`.
  static constexpr unsigned accum_min_bits() { return detail::element<Tag>::asked_bits; }
  /// Returns the width of a whole lane, with both parts of a complex one.
  static constexpr unsigned value_bits() { return detail::type_bits_v<Tag>; }
  /// Returns the width that a lane takes when it is stored, which is `value_bits()`.
  static constexpr unsigned memory_bits() { return value_bits(); }
  /// Returns whether the lanes are integers or floats, and real or complex.
  static constexpr AccumClass value_class() {
    if (accum::is_floating_point()) return accum::is_complex() ? AccumClass::CFP : AccumClass::FP;
    return accum::is_complex() ? AccumClass::CInt : AccumClass::Int;
  }

  /// Leaves the lanes unset, as on the device. Use `zeros` to start a sum.
  accum() = default;

  /// Converts from another tag whose lanes have the same real type, such as `acc48` and `acc64`.
  template <class Other>
    requires detail::has_same_lanes<Tag, Other>
  IRONSAND_INLINE accum(const accum<Other, N>& other) {
    this->copy_bits(other);
  }

  /// Widens a vector as `from_vector` does.
  template <class T>
  IRONSAND_INLINE explicit accum(const vector<T, N>& from, int shift = 0) {
    from_vector(from, shift);
  }

  /// Decodes block floating point into float lanes.
  template <class T>
  explicit accum(const block_vector<T, N>& from) : accum(from.to_accum()) {}

  /// Takes the bits of another register of the same size, as a cast between native types does.
  template <detail::Register From>
    requires(From::bits() == N * detail::type_bits_v<Tag> &&
             (From::size() != N ||
              (Accum<From> && !detail::has_same_lanes<Tag, typename From::value_type>)))
  IRONSAND_INLINE explicit accum(const From& from) {
    this->copy_bits(from);
  }

  /// Replaces the lanes with those of a vector or a block vector, widened with no shift.
  template <class T>
  IRONSAND_INLINE accum& operator=(const vector<T, N>& from) {
    from_vector(from);
    return *this;
  }

  template <class T>
  accum& operator=(const block_vector<T, N>& from) {
    return *this = from.to_accum();
  }

  /// Replaces the lanes with the widened elements of `from`. Integers are shifted left by `shift`
  /// bits, and floats ignore it.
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

  /// Does what `from_vector` does, but `is_signed` decides whether integers have a sign, whatever
  /// their type says.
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

  /// Does what `to_vector` does, but `is_signed` decides the range that integers saturate to,
  /// whatever `T` says.
  template <class T>
  IRONSAND_INLINE auto to_vector_sign(bool is_signed, int shift = 0) const {
    if constexpr (detail::is_floating_point_v<Tag>) {
      return to_vector<T>(shift);
    } else {
      return is_signed ? to_vector<detail::with_sign_t<T, true>>(shift).template cast_to<T>()
                       : to_vector<detail::with_sign_t<T, false>>(shift).template cast_to<T>();
    }
  }

  /// Returns float lanes as a vector of `float`, or of `cfloat` if they are complex.
  IRONSAND_INLINE auto to_vector() const
    requires detail::is_floating_point_v<Tag>
  {
    return to_vector<std::conditional_t<detail::is_complex_v<Tag>, cfloat, float>>();
  }

  /// Narrows the lanes to a vector of `T`, rounding in the core's mode. Integers are first shifted
  /// right by `shift` bits, and then wrap or saturate in the core's mode.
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

/// Narrows an accumulator or an `mmul` to a vector of `T`, as `accum::to_vector` does.
template <class T, class From>
IRONSAND_INLINE auto to_vector(const From& from, int shift = 0) {
  return from.template to_vector<T>(shift);
}

/// Returns a new accumulator that holds the widened elements of `from`. Integers are shifted left
/// by `shift` bits.
template <class Tag, Vector V>
IRONSAND_INLINE accum<Tag, V::size()> from_vector(const V& from, int shift = 0) {
  return accum<Tag, V::size()>(from, shift);
}

}  // namespace aie
