#pragma once

// Arithmetic is done on the compiler's own vectors, which it splits to fit any host. This maps
// element types to such vectors, and has the steps that the vector unit takes on them.

#include <utility>

#include "../aie_types.hpp"

namespace aie {
template <class T, unsigned N>
class vector_elem_ref;
template <class T, unsigned N>
class vector_elem_const_ref;
}  // namespace aie

namespace aie::detail {

template <class T>
struct referred {
  using type = T;
};
template <class T, unsigned N>
struct referred<vector_elem_ref<T, N>> : referred<T> {};
template <class T, unsigned N>
struct referred<vector_elem_const_ref<T, N>> : referred<T> {};
/// The type of a number, which may be given as `v[i]`.
template <class T>
using plain_t = typename referred<T>::type;

template <class T, class... Choices>
constexpr bool is_one_of_v = (std::is_same_v<T, Choices> || ...);

template <class T, unsigned N>
struct simd_of {
  using type [[gnu::vector_size(sizeof(T) * N)]] = T;
};
template <class T, unsigned N>
using simd = typename simd_of<T, N>::type;

template <class Simd>
using lane_in = std::remove_cvref_t<decltype(std::declval<Simd>()[0])>;
template <class Simd>
constexpr unsigned count_of = sizeof(Simd) / sizeof(lane_in<Simd>);

template <unsigned Bytes>
using unsigned_of = std::conditional_t<
    Bytes == 1, uint8,
    std::conditional_t<Bytes == 2, uint16, std::conditional_t<Bytes == 4, uint32, uint64_t>>>;

/// `lane` is the type that an element is computed in, `parts` of them to an element.
template <class T>
struct element {
  using part = T;
  using lane = T;
  static constexpr unsigned parts = 1;
  static constexpr unsigned bits = 8 * sizeof(T);
};
template <>
struct element<bfloat16> {
  using part = bfloat16;
  using lane = float;
  static constexpr unsigned parts = 1;
  static constexpr unsigned bits = 16;
};
template <bool is_signed>
struct element<nibble<is_signed>> {
  using part = nibble<is_signed>;
  using lane = std::conditional_t<is_signed, int8, uint8>;
  static constexpr unsigned parts = 1;
  static constexpr unsigned bits = 4;
};
template <class Part>
struct element<complex<Part>> : element<Part> {
  static constexpr unsigned parts = 2;
  static constexpr unsigned bits = 2 * element<Part>::bits;
};
template <class Lane, unsigned Parts, unsigned AskedBits>
struct element<accumulator_tag<Lane, Parts, AskedBits>> : element<Lane> {
  static constexpr unsigned parts = Parts;
  static constexpr unsigned asked_bits = AskedBits;
  static constexpr unsigned bits = 8 * sizeof(Lane) * Parts;
};

template <class T>
using lane_of = typename element<T>::lane;
template <class T>
using part_of = typename element<T>::part;
template <class T>
constexpr unsigned type_bits_v = element<T>::bits;
template <class T>
constexpr bool is_complex_v = element<T>::parts == 2;
template <class T>
constexpr bool is_floating_point_v = std::is_floating_point_v<lane_of<T>>;

template <class T>
constexpr bool is_tag = false;
template <class Lane, unsigned Parts, unsigned AskedBits>
constexpr bool is_tag<accumulator_tag<Lane, Parts, AskedBits>> = true;

template <class T>
concept Number =
    std::is_arithmetic_v<T> || !std::is_same_v<part_of<T>, T> || !std::is_same_v<lane_of<T>, T> ||
    std::is_enum_v<T> || !std::is_same_v<plain_t<T>, T>;

/// Whether the device has vectors of it.
template <class T>
constexpr bool is_valid_element_type_v =
    is_one_of_v<T, int4, uint4, int8, uint8, int16, uint16, int32, uint32, bfloat16, float, cint16,
                cint32, cbfloat16, cfloat>;
template <class T>
constexpr bool is_block_type_v = is_one_of_v<T, bfp16ebs8, bfp16ebs16>;

template <class To, class From>
IRONSAND_INLINE To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "a cast must keep the size in bits");
  To to;
  __builtin_memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

/// Each lane cast as C does.
template <class To, class Simd>
IRONSAND_INLINE auto convert(const Simd& from) {
  return __builtin_convertvector(from, simd<To, count_of<Simd>>);
}

/// The same bits as lanes of another type.
template <class To, class Simd>
IRONSAND_INLINE auto view(const Simd& from) {
  return (simd<To, sizeof(Simd) / sizeof(To)>)from;
}

template <unsigned N, class T>
IRONSAND_INLINE simd<T, N> splat(T value) {
  using bits = unsigned_of<sizeof(T)>;  // Adding floats would lose the sign of a zero.
  return view<T>(simd<bits, N>{} + bits_as<bits>(value));
}

template <auto index, class Simd, unsigned... lane>
IRONSAND_INLINE auto pick(const Simd& low, const Simd& high,
                          std::integer_sequence<unsigned, lane...>) {
  return __builtin_shufflevector(low, high, index(lane)...);
}
/// Lane `i` of the result is lane `index(i)` of the two, end to end.
template <unsigned N, auto index, class Simd>
IRONSAND_INLINE auto pick(const Simd& low, const Simd& high) {
  return pick<index>(low, high, std::make_integer_sequence<unsigned, N>());
}

constexpr unsigned same_index(unsigned i) { return i; }
constexpr unsigned even_index(unsigned i) { return 2 * i; }
constexpr unsigned odd_index(unsigned i) { return 2 * i + 1; }
template <unsigned N>
constexpr unsigned zipped_index(unsigned i) {
  return i / 2 + i % 2 * N;
}

template <class Simd>
IRONSAND_INLINE auto evens(const Simd& from) {
  return pick<count_of<Simd> / 2, even_index>(from, from);
}
template <class Simd>
IRONSAND_INLINE auto odds(const Simd& from) {
  return pick<count_of<Simd> / 2, odd_index>(from, from);
}
template <class Simd>
IRONSAND_INLINE auto zip(const Simd& even, const Simd& odd) {
  return pick<2 * count_of<Simd>, zipped_index<count_of<Simd>>>(even, odd);
}

/// As `pick`, for an index that is known only after inlining, or at run time.
template <unsigned N, class Simd, class Index>
IRONSAND_INLINE auto gather(const Simd& from, const Index& index) {
  simd<lane_in<Simd>, N> to{};
#ifdef __clang__
#pragma unroll
#endif
  for (unsigned i = 0; i < N; ++i) to[i] = from[index(i) % count_of<Simd>];
  return to;
}

/// For unsigned lanes. GCC would compare wide vectors a lane at a time.
template <class Simd>
IRONSAND_INLINE Simd ones_where_zero(const Simd& value) {
#ifdef __clang__
  return (Simd)(value == 0);
#else
  using lane = lane_in<Simd>;
  return (Simd)(view<std::make_signed_t<lane>>((value - 1) & ~value) >> (8 * sizeof(lane) - 1));
#endif
}

#ifdef __clang__

template <unsigned N>
struct bit_vector {
  using type __attribute__((ext_vector_type(N))) = bool;
};

/// One bit for each of at least eight lanes that are all ones or all zeros.
template <class Simd>
IRONSAND_INLINE auto pack_truths(const Simd& truths) {
  using bits = typename bit_vector<count_of<Simd>>::type;
  return bits_as<simd<uint8, count_of<Simd> / 8>>(__builtin_convertvector(truths, bits));
}

template <unsigned N>
IRONSAND_INLINE simd<int8, N> unpack_truths(const void* packed) {
  typename bit_vector<N>::type bits;
  __builtin_memcpy(&bits, packed, N / 8);
  return (simd<int8, N>)(__builtin_convertvector(bits, simd<int8, N>) != 0);
}

#else

// GCC has no vectors of bits. A product by `each_byte` adds up the bytes of a word, or copies one
// byte to all eight.
constexpr uint64_t bit_of_each_byte = 0x8040201008040201;
constexpr uint64_t each_byte = 0x0101010101010101;

template <class Simd>
IRONSAND_INLINE auto pack_truths(const Simd& truths) {
  const auto bytes = view<uint64_t>(convert<int8>(truths));
  return convert<uint8>((bytes & bit_of_each_byte) * each_byte >> 56);
}

template <unsigned N>
IRONSAND_INLINE simd<int8, N> unpack_truths(const void* packed) {
  simd<uint8, N / 8> bits;
  __builtin_memcpy(&bits, packed, N / 8);
  return (simd<int8, N>)(view<int8>(convert<uint64_t>(bits) * each_byte & bit_of_each_byte) != 0);
}

#endif

/// Denormals as zeros of the same sign, which is how the vector unit sees them.
template <class Simd>
IRONSAND_INLINE Simd flush(const Simd& value) {
  const auto bits = view<uint32>(value);
  const auto is_tiny = ones_where_zero(bits & 0x7f800000U);
  return view<float>(bits & ~(is_tiny >> 1));
}

// The vector unit's arithmetic: integers wrap, and floats have no denormals.
#define IRONSAND_LANE_OPERATION(name, op)                    \
  template <class Simd>                                      \
  IRONSAND_INLINE Simd name(const Simd& a, const Simd& b) {  \
    if constexpr (std::is_floating_point_v<lane_in<Simd>>) { \
      return flush(flush(a) op flush(b));                    \
    } else {                                                 \
      using bits = unsigned_of<sizeof(lane_in<Simd>)>;       \
      return (Simd)(view<bits>(a) op view<bits>(b));         \
    }                                                        \
  }
IRONSAND_LANE_OPERATION(plus, +)
IRONSAND_LANE_OPERATION(minus, -)
IRONSAND_LANE_OPERATION(times, *)
#undef IRONSAND_LANE_OPERATION

/// The device cuts each float factor into bfloat16 parts by subtraction, so an infinite one makes
/// the product NaN. This is NaN where `factor` is infinite, and otherwise a zero to subtract.
template <class Floats>
IRONSAND_INLINE Floats rest_of_split(const Floats& factor) {
  return factor - factor;  // NOLINT(misc-redundant-expression)
}

/// A product of elements of type `T`.
template <class T, class Simd>
IRONSAND_INLINE Simd times_of(const Simd& a, const Simd& b) {
  if constexpr (std::is_same_v<part_of<T>, float>) {
    return times(a, b) - (rest_of_split(a) + rest_of_split(b));
  } else {
    return times(a, b);
  }
}

template <class Simd>
IRONSAND_INLINE Simd negated(const Simd& value) {
  if constexpr (std::is_floating_point_v<lane_in<Simd>>) {
    return -value;
  } else {
    return minus(Simd{}, value);
  }
}

template <class Simd>
IRONSAND_INLINE Simd lesser(const Simd& a, const Simd& b) {
  return b < a ? b : a;
}
template <class Simd>
IRONSAND_INLINE Simd greater(const Simd& a, const Simd& b) {
  return a < b ? b : a;
}

/// The same for elements of type `T`, where a bfloat16's -0 is less than its +0.
template <class T, class Simd>
IRONSAND_INLINE Simd lesser_of(const Simd& a, const Simd& b) {
  if constexpr (std::is_same_v<T, bfloat16>) {
    return view<float>(view<uint32>(lesser(a, b)) | (view<uint32>(b) & view<uint32>(a == b)));
  } else {
    return lesser(a, b);
  }
}
template <class T, class Simd>
IRONSAND_INLINE Simd greater_of(const Simd& a, const Simd& b) {
  if constexpr (std::is_same_v<T, bfloat16>) {
    return view<float>(view<uint32>(greater(a, b)) & (view<uint32>(b) | view<uint32>(a != b)));
  } else {
    return greater(a, b);
  }
}

}  // namespace aie::detail
