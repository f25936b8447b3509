#pragma once

// These are the device compiler's global functions on vectors. Only those that public kernels use
// are here.

#include "compare.hpp"
#include "convert.hpp"
#include "lut.hpp"
#include "mmul.hpp"
#include "native_types.hpp"
#include "tile.hpp"

// A call without `::` also finds the function in `aie`, and prefers it to these variadic ones.
#define IRONSAND_GLOBAL(name, function)                    \
  template <class... Operands>                             \
    requires(aie::detail::Register<Operands> || ...)       \
  IRONSAND_INLINE auto name(const Operands&... operands) { \
    return aie::function(operands...);                     \
  }
IRONSAND_GLOBAL(add, add)
IRONSAND_GLOBAL(sub, sub)
IRONSAND_GLOBAL(neg, neg)
IRONSAND_GLOBAL(max, max)
IRONSAND_GLOBAL(min, min)
IRONSAND_GLOBAL(band, detail::and_of_bits)
IRONSAND_GLOBAL(bor, detail::or_of_bits)
IRONSAND_GLOBAL(bxor, detail::xor_of_bits)
IRONSAND_GLOBAL(bneg, detail::flipped_bits)
#undef IRONSAND_GLOBAL
using aie::concat;

// Elements and parts. The device takes an element's index modulo the size.

template <aie::Vector V>
IRONSAND_INLINE auto extract_elem(const V& from, unsigned index) {
  return from.get(index % V::size());
}

template <aie::Vector V>
IRONSAND_INLINE auto ext_elem(const V& from, unsigned index) {
  return extract_elem(from, index);
}

template <aie::Vector V, aie::detail::Number Value>
IRONSAND_INLINE V upd_elem(V into, unsigned index, Value value) {
  into.set(typename V::value_type(value), index % V::size());
  return into;
}

template <aie::detail::Register R, class Part>
IRONSAND_INLINE R insert(R into, unsigned index, const Part& part) {
  if constexpr (aie::detail::Number<Part>) {
    return upd_elem(into, index, part);
  } else {
    return into.insert(index, part);
  }
}

/// `low` and `high`, end to end, from that lane on.
template <aie::detail::Register R>
IRONSAND_INLINE R shift(const R& low, const R& high, unsigned lanes) {
  return aie::detail::window(low, high, lanes);
}

template <aie::detail::Register R>
IRONSAND_INLINE R shift_bytes(const R& low, const R& high, unsigned bytes) {
  return aie::detail::bits_as<R>(
      shift(aie::vector_cast<uint8>(low), aie::vector_cast<uint8>(high), bytes));
}

// `T16_4x8` transposes a 4 x 8 matrix of 16-bit elements. A matrix of two vectors gives the `lo`
// or the `hi` half of its transpose. A mode holds the element's bytes, the rows and the half.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define IRONSAND_MODE(name, bits, rows, half) \
  constexpr unsigned name = (bits) / 8 | (rows) << 8 | (half) << 16, shuffle_##name = name;
#define IRONSAND_OF_ONE(bits, rows, columns) \
  IRONSAND_MODE(T##bits##_##rows##x##columns, bits, rows, 0)
#define IRONSAND_OF_TWO(bits, rows, columns)                      \
  IRONSAND_MODE(T##bits##_##rows##x##columns##_lo, bits, rows, 1) \
  IRONSAND_MODE(T##bits##_##rows##x##columns##_hi, bits, rows, 2)
// clang-format off
IRONSAND_OF_TWO(8, 64, 2) IRONSAND_OF_TWO(8, 2, 64) IRONSAND_OF_TWO(16, 32, 2)
IRONSAND_OF_TWO(16, 2, 32) IRONSAND_OF_TWO(16, 16, 4) IRONSAND_OF_TWO(16, 4, 16)
IRONSAND_OF_TWO(32, 16, 2) IRONSAND_OF_TWO(32, 2, 16) IRONSAND_OF_TWO(32, 8, 4)
IRONSAND_OF_TWO(32, 4, 8) IRONSAND_OF_TWO(64, 8, 2) IRONSAND_OF_TWO(64, 2, 8)
IRONSAND_OF_TWO(128, 4, 2) IRONSAND_OF_TWO(128, 2, 4) IRONSAND_OF_TWO(256, 2, 2)
IRONSAND_OF_TWO(512, 1, 2)
IRONSAND_OF_ONE(8, 8, 8) IRONSAND_OF_ONE(8, 16, 4) IRONSAND_OF_ONE(8, 4, 16)
IRONSAND_OF_ONE(16, 8, 4) IRONSAND_OF_ONE(16, 4, 8) IRONSAND_OF_ONE(16, 16, 2)
IRONSAND_OF_ONE(16, 2, 16) IRONSAND_OF_ONE(32, 4, 4)
// clang-format on
#undef IRONSAND_OF_TWO
#undef IRONSAND_OF_ONE
#undef IRONSAND_MODE
    // NOLINTEND(bugprone-macro-parentheses)

    template <aie::detail::Register R>
    IRONSAND_INLINE R shuffle(const R& a, const R& b, unsigned mode) {
  static_assert(R::bytes() == 64, "shuffle takes vectors of 512 bits");
  const unsigned width = mode & 255, rows = mode >> 8 & 255, half = mode >> 16;
  if (width == 0 || rows == 0) aie::detail::unsupported("a shuffle mode given as a number");
  const unsigned columns = (half == 0 ? 64 : 128) / width / rows;
  const auto both = aie::vector_cast<uint8>(aie::concat(a, b));
  return aie::detail::bits_as<R>(aie::detail::rearrange<64>(both, [=](unsigned byte) {
    const unsigned i = (byte + (half == 2 ? 64 : 0)) / width;
    return (i % rows * columns + i / rows) * width + byte % width;
  }));
}

template <aie::detail::Register R>
IRONSAND_INLINE R shuffle(const R& a, unsigned mode) {
  return shuffle(a, a, mode);
}

// Into accumulators ("upshift") and out of them ("shift, round, saturate"), short and long.

template <aie::Vector V>
IRONSAND_INLINE auto sups(const V& from, int shift) {
  return aie::from_vector<acc32>(from, shift);
}

template <aie::Vector V>
IRONSAND_INLINE auto lups(const V& from, int shift) {
  return aie::from_vector<acc64>(from, shift);
}

template <unsigned N>
IRONSAND_INLINE auto ups(const aie::vector<bfloat16, N>& from) {
  return aie::from_vector<accfloat>(from);
}

template <unsigned N>
IRONSAND_INLINE auto srs(const aie::accum<accfloat, N>& from) {
  return from.template to_vector<bfloat16>();
}

#define IRONSAND_SRS(name, fraction)                                               \
  template <aie::Accum A>                                                          \
  IRONSAND_INLINE auto name(const A& from, int shift, bool is_signed = true) {     \
    using bits = aie::detail::unsigned_of<A::accum_bits() / 8 / (fraction)>;       \
    using T = std::make_signed_t<bits>;                                            \
    return is_signed ? from.template to_vector<T>(shift)                           \
                     : from.template to_vector<bits>(shift).template cast_to<T>(); \
  }
IRONSAND_SRS(ssrs, 4)
IRONSAND_SRS(lsrs, 2)
#undef IRONSAND_SRS

/// `from * 2^shift`, rounded down.
template <unsigned N>
IRONSAND_INLINE auto bfloat16_to_int(const aie::vector<bfloat16, N>& from, int shift) {
  return aie::to_fixed<int32>(from, shift);
}

// Products. `mac_*` takes the sum last.

#define IRONSAND_ELEMENT_PRODUCT(count)                                                  \
  template <class A, class B>                                                            \
  IRONSAND_INLINE auto mul_elem_##count(const aie::vector<A, count>& a,                  \
                                        const aie::vector<B, count>& b) {                \
    return aie::mul(a, b);                                                               \
  }                                                                                      \
  template <class A, class B, aie::Accum Acc>                                            \
  IRONSAND_INLINE Acc mac_elem_##count(const aie::vector<A, count>& a,                   \
                                       const aie::vector<B, count>& b, const Acc& sum) { \
    return aie::mac(sum, a, b);                                                          \
  }
IRONSAND_ELEMENT_PRODUCT(16)
IRONSAND_ELEMENT_PRODUCT(32)
IRONSAND_ELEMENT_PRODUCT(64)
#undef IRONSAND_ELEMENT_PRODUCT

/// Each of 16 lanes gets the products of both halves.
template <class A, class B, aie::Accum Acc>
IRONSAND_INLINE Acc mac_elem_16_2(const aie::vector<A, 32>& a, const aie::vector<B, 32>& b,
                                  const Acc& sum) {
  return aie::mac(aie::mac(sum, a.template extract<16>(0), b.template extract<16>(0)),
                  a.template extract<16>(1), b.template extract<16>(1));
}

template <class A, class B>
IRONSAND_INLINE auto mul_elem_16_2(const aie::vector<A, 32>& a, const aie::vector<B, 32>& b) {
  using Tag = std::conditional_t<aie::detail::is_floating_point_v<A>, accfloat, acc64>;
  return mac_elem_16_2(a, b, aie::zeros<Tag, 16>());
}

template <class T, aie::Accum Acc>
IRONSAND_INLINE Acc mac_4x8_8x4(const aie::vector<T, 32>& a, const aie::vector<T, 32>& b,
                                const Acc& sum) {
  aie::mmul<4, 8, 4, T> tiles(sum);
  tiles.mac(a, b);
  return tiles.to_accum();
}

template <class T>
IRONSAND_INLINE auto mul_4x8_8x4(const aie::vector<T, 32>& a, const aie::vector<T, 32>& b) {
  return mac_4x8_8x4(a, b, aie::mmul<4, 8, 4, T>().to_accum());
}

template <class T, aie::Accum Acc>
IRONSAND_INLINE Acc mac_8x8_8x8T(const aie::block_vector<T, 64>& a,
                                 const aie::block_vector<T, 64>& b_transposed, const Acc& sum) {
  aie::mmul<8, 8, 8, T> tiles(sum);
  tiles.mac(a, aie::op_transpose(b_transposed));
  return tiles.to_accum();
}

template <class T>
IRONSAND_INLINE auto mul_8x8_8x8T(const aie::block_vector<T, 64>& a,
                                  const aie::block_vector<T, 64>& b_transposed) {
  return mac_8x8_8x8T(a, b_transposed, aie::mmul<8, 8, 8, T>().to_accum());
}

// Gathers from a table of 16-bit entries. An address is 4 times its entry's index, and each entry
// comes back in the low bits of its own 64, so that a vector holds eight.

template <aie::Vector Addresses, aie::Vector V>
IRONSAND_ALWAYS_INLINE void load_lut_int8(const void* copy_ab, const void* copy_cd,
                                          const Addresses& addresses, V& entries) {
  // Every 8-bit key has an entry.
  const aie::detail::doubled_table table(copy_ab, copy_cd, 256 * sizeof(uint16));
  aie::detail::count_load(64);
  aie::detail::simd<uint64_t, 8> found{};
  for (unsigned i = 0; i < 8; ++i) found[i] = table.at<uint16>(addresses[i] >> 2);
  entries = aie::detail::bits_as<V>(found);
}

template <aie::Vector Addresses, aie::Vector V>
IRONSAND_ALWAYS_INLINE void load_lut_2x_int8(const void* copy_ab, const void* copy_cd,
                                             const Addresses& addresses, V& first, V& second) {
  load_lut_int8(copy_ab, copy_cd, addresses, first);
  load_lut_int8(copy_ab, copy_cd, aie::shuffle_down(addresses, 8), second);
}

// The core's state.

constexpr aie::rounding_mode rnd_floor = aie::rounding_mode::floor;
constexpr aie::rounding_mode rnd_ceil = aie::rounding_mode::ceil;
constexpr aie::rounding_mode rnd_sym_floor = aie::rounding_mode::symmetric_floor;
constexpr aie::rounding_mode rnd_sym_ceil = aie::rounding_mode::symmetric_ceil;
constexpr aie::rounding_mode rnd_pos_inf = aie::rounding_mode::positive_inf;
constexpr aie::rounding_mode rnd_neg_inf = aie::rounding_mode::negative_inf;
constexpr aie::rounding_mode rnd_sym_inf = aie::rounding_mode::symmetric_inf;
constexpr aie::rounding_mode rnd_sym_zero = aie::rounding_mode::symmetric_zero;
constexpr aie::rounding_mode rnd_conv_even = aie::rounding_mode::conv_even;
constexpr aie::rounding_mode rnd_conv_odd = aie::rounding_mode::conv_odd;

inline void set_rnd(aie::rounding_mode mode) { aie::set_rounding(mode); }
inline void set_rnd(unsigned mode) { set_rnd(aie::rounding_mode{mode}); }
inline aie::rounding_mode get_rnd() { return aie::get_rounding(); }
inline void set_satmode(unsigned mode) { aie::set_saturation(aie::saturation_mode{mode}); }
inline unsigned get_satmode() { return static_cast<unsigned>(aie::get_saturation()); }
inline void set_sat() { aie::set_saturation(aie::saturation_mode::saturate); }
inline void set_symsat() { aie::set_saturation(aie::saturation_mode::symmetric); }
inline void clr_sat() { aie::set_saturation(aie::saturation_mode::none); }
inline uint64_t get_cycles() { return aie::tile::current().cycles(); }

/// The tile's own registers.
inline uint32 read_tm(uint32 /*address*/) { aie::detail::unsupported("read_tm"); }
inline void write_tm(uint32 /*value*/, uint32 /*address*/) { aie::detail::unsupported("write_tm"); }
