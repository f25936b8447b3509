#pragma once

/// @file
/// The global functions on vectors that the device's compiler provides, which are called
/// intrinsics. Only those that public kernels use are here.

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
/// Sums two registers lane by lane, as `aie::add` does.
IRONSAND_GLOBAL(add, add)
/// Takes the difference of two registers lane by lane, as `aie::sub` does.
IRONSAND_GLOBAL(sub, sub)
/// Reverses the sign of each lane, as `aie::neg` does.
IRONSAND_GLOBAL(neg, neg)
/// Returns the greater of each pair of lanes, as `aie::max` does.
IRONSAND_GLOBAL(max, max)
/// Returns the lesser of each pair of lanes, as `aie::min` does.
IRONSAND_GLOBAL(min, min)
/// Keeps the bits that are set in both operands, which may be floats.
IRONSAND_GLOBAL(band, detail::and_of_bits)
/// Keeps the bits that are set in either operand, which may be floats.
IRONSAND_GLOBAL(bor, detail::or_of_bits)
/// Keeps the bits that are set in exactly one operand, which may be floats.
IRONSAND_GLOBAL(bxor, detail::xor_of_bits)
/// Inverts every bit of a vector, which may hold floats.
IRONSAND_GLOBAL(bneg, detail::flipped_bits)
#undef IRONSAND_GLOBAL
using aie::concat;

/// Returns one lane. As on the device, the index is taken modulo the number of lanes.
template <aie::Vector V>
IRONSAND_INLINE auto extract_elem(const V& from, unsigned index) {
  return from.get(index % V::size());
}

/// Another name for `extract_elem`.
template <aie::Vector V>
IRONSAND_INLINE auto ext_elem(const V& from, unsigned index) {
  return extract_elem(from, index);
}

/// Returns a copy of `into` with one lane replaced. The index is taken modulo the number of lanes.
template <aie::Vector V, aie::detail::Number Value>
IRONSAND_INLINE V upd_elem(V into, unsigned index, Value value) {
  into.set(typename V::value_type(value), index % V::size());
  return into;
}

/// Returns a copy of `into` with a part replaced. The part is a number or a smaller register, and
/// `index` counts in parts of that size.
template <aie::detail::Register R, class Part>
IRONSAND_INLINE R insert(R into, unsigned index, const Part& part) {
  if constexpr (aie::detail::Number<Part>) {
    return upd_elem(into, index, part);
  } else {
    return into.insert(index, part);
  }
}

/// Lays `low` and `high` end to end, and returns one register's worth that starts `lanes` lanes in.
template <aie::detail::Register R>
IRONSAND_INLINE R shift(const R& low, const R& high, unsigned lanes) {
  return aie::detail::window(low, high, lanes);
}

/// Does what `shift` does, with the distance counted in bytes.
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
/// Modes for `shuffle` that transpose two vectors as 64 x 2 or 2 x 64 bytes, or 32 x 2 of 16 bits.
IRONSAND_OF_TWO(8, 64, 2) IRONSAND_OF_TWO(8, 2, 64) IRONSAND_OF_TWO(16, 32, 2)
/// Modes for `shuffle` that transpose two vectors as 2 x 32, 16 x 4 or 4 x 16 of 16 bits.
IRONSAND_OF_TWO(16, 2, 32) IRONSAND_OF_TWO(16, 16, 4) IRONSAND_OF_TWO(16, 4, 16)
/// Modes for `shuffle` that transpose two vectors as 16 x 2, 2 x 16 or 8 x 4 of 32 bits.
IRONSAND_OF_TWO(32, 16, 2) IRONSAND_OF_TWO(32, 2, 16) IRONSAND_OF_TWO(32, 8, 4)
/// Modes for `shuffle` that transpose two vectors as 4 x 8 of 32 bits, or 8 x 2 or 2 x 8 of 64.
IRONSAND_OF_TWO(32, 4, 8) IRONSAND_OF_TWO(64, 8, 2) IRONSAND_OF_TWO(64, 2, 8)
/// Modes for `shuffle` that transpose two vectors as 4 x 2 or 2 x 4 of 128 bits, or 2 x 2 of 256.
IRONSAND_OF_TWO(128, 4, 2) IRONSAND_OF_TWO(128, 2, 4) IRONSAND_OF_TWO(256, 2, 2)
/// Modes for `shuffle` that pick the first or the second of two vectors.
IRONSAND_OF_TWO(512, 1, 2)
/// Modes for `shuffle` that transpose one vector as 8 x 8, 16 x 4 or 4 x 16 bytes.
IRONSAND_OF_ONE(8, 8, 8) IRONSAND_OF_ONE(8, 16, 4) IRONSAND_OF_ONE(8, 4, 16)
/// Modes for `shuffle` that transpose one vector as 8 x 4, 4 x 8 or 16 x 2 of 16 bits.
IRONSAND_OF_ONE(16, 8, 4) IRONSAND_OF_ONE(16, 4, 8) IRONSAND_OF_ONE(16, 16, 2)
/// Modes for `shuffle` that transpose one vector as 2 x 16 of 16 bits, or 4 x 4 of 32.
IRONSAND_OF_ONE(16, 2, 16) IRONSAND_OF_ONE(32, 4, 4)
// clang-format on
#undef IRONSAND_OF_TWO
#undef IRONSAND_OF_ONE
#undef IRONSAND_MODE
    // NOLINTEND(bugprone-macro-parentheses)

    /// Transposes the matrix that one or two vectors of 512 bits hold. The mode `T16_4x8`, for
    /// example, stands for 4 x 8 elements of 16 bits in `a`. A mode that ends in `_lo` or `_hi`
    /// takes `a` and `b` as one matrix, and gives that half of its transpose. A mode must be given
    /// by its name, since the numbers differ from the device's.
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

/// Widens integers into an accumulator with 32-bit lanes, shifted left by `shift` bits.
template <aie::Vector V>
IRONSAND_INLINE auto sups(const V& from, int shift) {
  return aie::from_vector<acc32>(from, shift);
}

/// Widens integers into an accumulator with 64-bit lanes, shifted left by `shift` bits.
template <aie::Vector V>
IRONSAND_INLINE auto lups(const V& from, int shift) {
  return aie::from_vector<acc64>(from, shift);
}

/// Widens bfloat16 lanes into an accumulator of floats.
template <unsigned N>
IRONSAND_INLINE auto ups(const aie::vector<bfloat16, N>& from) {
  return aie::from_vector<accfloat>(from);
}

/// Narrows an accumulator of floats to bfloat16, rounding in the core's mode.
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
/// Narrows an integer accumulator to a quarter of its width, after a shift right, in the core's
/// modes.
IRONSAND_SRS(ssrs, 4)
/// Narrows an integer accumulator to half its width, after a shift right, in the core's modes.
IRONSAND_SRS(lsrs, 2)
#undef IRONSAND_SRS

/// Returns `from * 2^shift` as int32 lanes, rounded down.
template <unsigned N>
IRONSAND_INLINE auto bfloat16_to_int(const aie::vector<bfloat16, N>& from, int shift) {
  return aie::to_fixed<int32>(from, shift);
}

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
/// `mul_elem_16` multiplies 16 pairs of lanes. `mac_elem_16` adds those products to its last
/// argument.
IRONSAND_ELEMENT_PRODUCT(16)
/// `mul_elem_32` multiplies 32 pairs of lanes. `mac_elem_32` adds those products to its last
/// argument.
IRONSAND_ELEMENT_PRODUCT(32)
/// `mul_elem_64` multiplies 64 pairs of lanes. `mac_elem_64` adds those products to its last
/// argument.
IRONSAND_ELEMENT_PRODUCT(64)
#undef IRONSAND_ELEMENT_PRODUCT

/// Returns `sum[i] + a[i] * b[i] + a[i + 16] * b[i + 16]` in each of 16 lanes.
template <class A, class B, aie::Accum Acc>
IRONSAND_INLINE Acc mac_elem_16_2(const aie::vector<A, 32>& a, const aie::vector<B, 32>& b,
                                  const Acc& sum) {
  return aie::mac(aie::mac(sum, a.template extract<16>(0), b.template extract<16>(0)),
                  a.template extract<16>(1), b.template extract<16>(1));
}

/// Returns `a[i] * b[i] + a[i + 16] * b[i + 16]` in each of 16 lanes.
template <class A, class B>
IRONSAND_INLINE auto mul_elem_16_2(const aie::vector<A, 32>& a, const aie::vector<B, 32>& b) {
  using Tag = std::conditional_t<aie::detail::is_floating_point_v<A>, accfloat, acc64>;
  return mac_elem_16_2(a, b, aie::zeros<Tag, 16>());
}

/// Returns `sum` plus the product of a 4 x 8 and an 8 x 4 matrix, all row-major.
template <class T, aie::Accum Acc>
IRONSAND_INLINE Acc mac_4x8_8x4(const aie::vector<T, 32>& a, const aie::vector<T, 32>& b,
                                const Acc& sum) {
  aie::mmul<4, 8, 4, T> tiles(sum);
  tiles.mac(a, b);
  return tiles.to_accum();
}

/// Returns the product of a 4 x 8 and an 8 x 4 matrix, all row-major.
template <class T>
IRONSAND_INLINE auto mul_4x8_8x4(const aie::vector<T, 32>& a, const aie::vector<T, 32>& b) {
  return mac_4x8_8x4(a, b, aie::mmul<4, 8, 4, T>().to_accum());
}

/// Returns `sum` plus the product of two 8 x 8 matrices in block floating point. The second is
/// given transposed.
template <class T, aie::Accum Acc>
IRONSAND_INLINE Acc mac_8x8_8x8T(const aie::block_vector<T, 64>& a,
                                 const aie::block_vector<T, 64>& b_transposed, const Acc& sum) {
  aie::mmul<8, 8, 8, T> tiles(sum);
  tiles.mac(a, aie::op_transpose(b_transposed));
  return tiles.to_accum();
}

/// Returns the product of two 8 x 8 matrices in block floating point. The second is given
/// transposed.
template <class T>
IRONSAND_INLINE auto mul_8x8_8x8T(const aie::block_vector<T, 64>& a,
                                  const aie::block_vector<T, 64>& b_transposed) {
  return mac_8x8_8x8T(a, b_transposed, aie::mmul<8, 8, 8, T>().to_accum());
}

/// Looks up the first eight addresses in a table of 256 entries of 16 bits, which is laid out as
/// for `aie::lut`. An address is 4 times its entry's index. Each entry comes back in the low bits
/// of its own 64 bits of `entries`.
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

/// Does what `load_lut_int8` does for 16 addresses. The first eight entries go to `first`, and the
/// rest to `second`.
template <aie::Vector Addresses, aie::Vector V>
IRONSAND_ALWAYS_INLINE void load_lut_2x_int8(const void* copy_ab, const void* copy_cd,
                                             const Addresses& addresses, V& first, V& second) {
  load_lut_int8(copy_ab, copy_cd, addresses, first);
  load_lut_int8(copy_ab, copy_cd, aie::shuffle_down(addresses, 8), second);
}

/// For `set_rnd`: rounds toward minus infinity.
constexpr aie::rounding_mode rnd_floor = aie::rounding_mode::floor;
/// For `set_rnd`: rounds toward plus infinity.
constexpr aie::rounding_mode rnd_ceil = aie::rounding_mode::ceil;
/// For `set_rnd`: rounds toward zero.
constexpr aie::rounding_mode rnd_sym_floor = aie::rounding_mode::symmetric_floor;
/// For `set_rnd`: rounds away from zero.
constexpr aie::rounding_mode rnd_sym_ceil = aie::rounding_mode::symmetric_ceil;
/// For `set_rnd`: rounds to nearest, with ties toward plus infinity.
constexpr aie::rounding_mode rnd_pos_inf = aie::rounding_mode::positive_inf;
/// For `set_rnd`: rounds to nearest, with ties toward minus infinity.
constexpr aie::rounding_mode rnd_neg_inf = aie::rounding_mode::negative_inf;
/// For `set_rnd`: rounds to nearest, with ties away from zero.
constexpr aie::rounding_mode rnd_sym_inf = aie::rounding_mode::symmetric_inf;
/// For `set_rnd`: rounds to nearest, with ties toward zero.
constexpr aie::rounding_mode rnd_sym_zero = aie::rounding_mode::symmetric_zero;
/// For `set_rnd`: rounds to nearest, with ties to the even neighbour.
constexpr aie::rounding_mode rnd_conv_even = aie::rounding_mode::conv_even;
/// For `set_rnd`: rounds to nearest, with ties to the odd neighbour.
constexpr aie::rounding_mode rnd_conv_odd = aie::rounding_mode::conv_odd;

/// Changes how the core rounds. The mode may be given by its name or by the device's number for it.
inline void set_rnd(aie::rounding_mode mode) { aie::set_rounding(mode); }
inline void set_rnd(unsigned mode) { set_rnd(aie::rounding_mode{mode}); }
/// Returns the core's present rounding mode.
inline aie::rounding_mode get_rnd() { return aie::get_rounding(); }
/// Changes how the core saturates, by the number of an `aie::saturation_mode`.
inline void set_satmode(unsigned mode) { aie::set_saturation(aie::saturation_mode{mode}); }
/// Returns the number of the core's present `aie::saturation_mode`.
inline unsigned get_satmode() { return static_cast<unsigned>(aie::get_saturation()); }
/// Makes narrowed integers clamp to the range of their type from now on.
inline void set_sat() { aie::set_saturation(aie::saturation_mode::saturate); }
/// Makes narrowed signed integers clamp to plus or minus their type's maximum from now on.
inline void set_symsat() { aie::set_saturation(aie::saturation_mode::symmetric); }
/// Makes narrowed integers wrap again, as they do at first.
inline void clr_sat() { aie::set_saturation(aie::saturation_mode::none); }
/// Returns the core's predicted clock, as `aie::tile::cycles` does.
inline uint64_t get_cycles() { return aie::tile::current().cycles(); }

/// On a device, reads one of the tile's own registers. Here it ends the call with `[unsupported]`.
inline uint32 read_tm(uint32 /*address*/) { aie::detail::unsupported("read_tm"); }
/// On a device, writes one of the tile's own registers. Here it ends the call with `[unsupported]`.
inline void write_tm(uint32 /*value*/, uint32 /*address*/) { aie::detail::unsupported("write_tm"); }
