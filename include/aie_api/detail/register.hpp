#pragma once

// Vectors and accumulators are both plain bytes. This has the members that they share, and the
// conversions between those bytes and the lanes that arithmetic is done on.

#include <tuple>

#include "narrow.hpp"
#include "work.hpp"

namespace aie {

/// How many lanes of `T` fill 512 bits. It is a vector's length when none is given.
template <class T>
constexpr unsigned native_vector_length_v = 512 / detail::type_bits_v<T>;

template <class T, unsigned N = native_vector_length_v<T>>
class vector;
template <class Tag, unsigned N>
class accum;

namespace detail {

template <class T>
constexpr bool is_vector_v = false;
template <class T, unsigned N>
constexpr bool is_vector_v<vector<T, N>> = true;
template <class T>
constexpr bool is_accum_v = false;
template <class Tag, unsigned N>
constexpr bool is_accum_v<accum<Tag, N>> = true;

/// What the device rounds the address of an access of that size down to.
constexpr unsigned alignment_for(unsigned bytes) {
  return bytes < vector_decl_align ? bytes : vector_decl_align;
}

/// Whether a vector of that size is too small for the device.
template <class T, unsigned N>
constexpr bool is_small_vector = !is_tag<T> && N * type_bits_v<T> < 128;

/// The same bytes as `whole.extract<Part>(index)`, which the native types may take in any size.
template <unsigned Part, template <class, unsigned> class Kind, class T, unsigned N>
IRONSAND_INLINE Kind<T, Part> part_at(const Kind<T, N>& whole, unsigned index) {
  static_assert(Part <= N, "the part is larger than the whole");
  require(index < N / Part, "it extracted a part that is past the end of its vector");
  Kind<T, Part> part;
  __builtin_memcpy(static_cast<void*>(&part),
                   reinterpret_cast<const char*>(&whole) + index * sizeof part, sizeof part);
  return part;
}

/// The operations on raw bytes that vectors and accumulators share. `Kind` is one of the two.
template <template <class, unsigned> class Kind, class T, unsigned N>
class alignas(alignment_for(N* type_bits_v<T> / 8)) register_of {
  static_assert(N > 0 && (N & (N - 1)) == 0, "the number of lanes must be a power of two");

 public:
  /// What each lane holds. For an accumulator, this is its tag.
  using value_type = T;

  /// Returns the number of lanes.
  static constexpr unsigned size() { return N; }
  /// Returns the width of all the lanes together.
  static constexpr unsigned bits() { return N * type_bits_v<T>; }
  /// Returns the memory that all the lanes take.
  static constexpr unsigned bytes() { return bits() / 8; }
  /// Returns whether each lane has a real and an imaginary part.
  static constexpr bool is_complex() { return is_complex_v<T>; }
  /// Returns whether each lane is a single number.
  static constexpr bool is_real() { return !is_complex(); }
  /// Returns whether the lanes, or their parts, are floats or bfloat16.
  static constexpr bool is_floating_point() { return is_floating_point_v<T>; }
  /// Returns whether the lanes, or their parts, are integers.
  static constexpr bool is_integral() { return !is_floating_point(); }
  /// Returns whether a lane can be negative.
  static constexpr bool is_signed() { return std::is_signed_v<lane_of<T>>; }

  /// Returns the same bits as lanes of another type. The number of lanes changes to fit.
  template <class To>
  IRONSAND_INLINE Kind<To, bits() / type_bits_v<To>> cast_to() const {
    return bits_as<Kind<To, bits() / type_bits_v<To>>>(*this);
  }

  /// Returns `Part` consecutive lanes. `index` counts in parts of that size.
  template <unsigned Part>
  IRONSAND_INLINE Kind<T, Part> extract(unsigned index) const {
    IRONSAND_REFUSE_IF(small_vector, is_small_vector<T, Part>);
    return part_at<Part, Kind, T, N>(static_cast<const Kind<T, N>&>(*this), index);
  }

  /// Cuts the register into parts of `Part` lanes, and returns them as a tuple.
  template <unsigned Part>
  IRONSAND_INLINE auto split() const {
    return parts<Part>(std::make_integer_sequence<unsigned, N / Part>());
  }

  /// Replaces all the lanes with these equal parts, laid end to end.
  template <class... Parts>
  IRONSAND_INLINE Kind<T, N>& upd_all(const Parts&... parts) {
    static_assert(((Parts::size() * sizeof...(Parts) == N) && ...),
                  "the parts must fill the whole");
    unsigned index = 0;
    (insert(index++, Kind<T, Parts::size()>(parts)), ...);
    return static_cast<Kind<T, N>&>(*this);
  }

  /// Overwrites `Part` consecutive lanes. `index` counts in parts of that size.
  template <unsigned Part>
  IRONSAND_INLINE Kind<T, N>& insert(unsigned index, const Kind<T, Part>& part) {
    static_assert(Part <= N, "the part is larger than the whole");
    require(index < N / Part, "it inserted a part past the end of its vector");
    __builtin_memcpy(data_ + index * sizeof part, &part, sizeof part);
    return static_cast<Kind<T, N>&>(*this);
  }

  /// Returns a register of `Whole` lanes that has this one as its part `index`. The other lanes are
  /// undefined on the device, and zero here.
  template <unsigned Whole>
  IRONSAND_INLINE Kind<T, Whole> grow(unsigned index = 0) const {
    Kind<T, Whole> whole{};
    return whole.insert(index, static_cast<const Kind<T, N>&>(*this));
  }

  /// Returns a register of `Whole` lanes that is filled with copies of this one.
  template <unsigned Whole>
  IRONSAND_INLINE Kind<T, Whole> grow_replicate() const {
    Kind<T, Whole> whole{};
    for (unsigned i = 0; i < Whole / N; ++i) whole.insert(i, static_cast<const Kind<T, N>&>(*this));
    return whole;
  }

  /// Returns a register of `Other` lanes, by `grow` if that is longer and otherwise by `extract`.
  template <unsigned Other>
  IRONSAND_INLINE Kind<T, Other> grow_extract(unsigned index) const {
    if constexpr (Other > N) {
      return grow<Other>();
    } else {
      return extract<Other>(index);
    }
  }

  /// Returns the register itself, since the compiler's own type is the same class here.
  const Kind<T, N>& to_native() const { return static_cast<const Kind<T, N>&>(*this); }

 protected:
  template <unsigned Part, unsigned... index>
  IRONSAND_INLINE auto parts(std::integer_sequence<unsigned, index...> /*indices*/) const {
    return std::make_tuple(extract<Part>(index)...);
  }

  template <class From>
  IRONSAND_INLINE void copy_bits(const From& from) {
    static_assert(sizeof from == sizeof data_);
    __builtin_memcpy(data_, &from, sizeof data_);
  }

  uint8 data_[N * type_bits_v<T> / 8];
};

}  // namespace detail

/// A `vector` of any element type and length.
template <class T>
concept Vector = detail::is_vector_v<std::remove_cvref_t<T>>;
/// An `accum` of any tag and length.
template <class T>
concept Accum = detail::is_accum_v<std::remove_cvref_t<T>>;

namespace detail {

template <class T>
concept Register = Vector<T> || Accum<T>;

/// Each element's bits as one unsigned lane: the form in which elements are moved about.
template <Register R>
IRONSAND_INLINE auto cells(const R& from) {
  constexpr unsigned bits = type_bits_v<typename R::value_type>;
  if constexpr (bits == 4) {
    const auto pairs = convert<uint16>(bits_as<simd<uint8, R::size() / 2>>(from));
    return view<uint8>((pairs | pairs << 4) & 0x0f0f);
  } else {
    return bits_as<simd<unsigned_of<bits / 8>, R::size()>>(from);
  }
}

template <Register R, class Simd>
IRONSAND_INLINE R from_cells(const Simd& from) {
  if constexpr (type_bits_v<typename R::value_type> == 4) {
    const auto pairs = view<uint16>(from) & 0x0f0f;
    return bits_as<R>(convert<uint8>(pairs | pairs >> 4));
  } else {
    return bits_as<R>(from);
  }
}

/// Warns if nothing was assigned to an accumulator. A sanitized kernel is built so that the
/// compiler fills its local variables with one repeated byte.
template <Accum A>
IRONSAND_ALWAYS_INLINE void expect_set([[maybe_unused]] const A& value) {
#ifdef IRONSAND_OBSERVED_KERNEL
#ifdef __clang__
  constexpr uint32 filling = 0xaaaaaaaa;
#else
  constexpr uint32 filling = 0xfefefefe;
#endif
  const auto words = bits_as<simd<uint32, sizeof(A) / 4>>(value) ^ filling;
  uint32 difference = words[0];
  for (unsigned i = 1; difference == 0 && i < sizeof(A) / 4; ++i) difference = words[i];
  IRONSAND_HAZARD_IF(difference == 0, "reads an accumulator that was never given a value",
                     "on a device it holds whatever its register held; start it with aie::zeros or "
                     "with aie::mul")
#endif
}

/// The values, exactly, in the form that they are computed in.
template <Register R>
IRONSAND_INLINE auto lanes(const R& from) {
  using T = typename R::value_type;
  constexpr unsigned count = R::size() * element<T>::parts;
  if constexpr (Accum<R>) expect_set(from);
  if constexpr (std::is_same_v<T, int4>) {
    return view<int8>(cells(from) << 4) >> 4;
  } else if constexpr (std::is_same_v<T, uint4>) {
    return cells(from);
  } else if constexpr (std::is_same_v<part_of<T>, bfloat16>) {
    return view<float>(convert<uint32>(bits_as<simd<uint16, count>>(from)) << 16);
  } else {
    return bits_as<simd<lane_of<T>, count>>(from);
  }
}

/// The reverse of `lanes`: what does not fit is dropped.
template <Register R, class Simd>
IRONSAND_INLINE R from_lanes(const Simd& from) {
  if constexpr (std::is_same_v<part_of<typename R::value_type>, bfloat16>) {
    return bits_as<R>(convert<uint16>(view<uint32>(from) >> 16));
  } else {
    return from_cells<R>(from);
  }
}

/// As `from_lanes`, for results that a bfloat16 cannot hold exactly.
template <Vector V, class Simd>
IRONSAND_INLINE V rounded(const Simd& from) {
  if constexpr (std::is_same_v<part_of<typename V::value_type>, bfloat16>) {
    count_float_steps(V::size());
    return from_lanes<V>(round_to_bfloat16(from));
  } else {
    return from_lanes<V>(from);
  }
}

}  // namespace detail
}  // namespace aie
