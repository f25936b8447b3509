#pragma once

/// @file
/// Stands in for the header of this name in mlir-aie's runtime library. Its approximations take
/// vectors of 16 or 32 bfloat16. They use that library's constants and order of steps, so they
/// round where it does.

#include "../aie.hpp"

namespace aie::detail {

template <unsigned N>
using bfloat16s = vector<bfloat16, N>;

/// The product of all the factors from the left, narrowed after each one.
template <unsigned N, class... Factors>
IRONSAND_INLINE bfloat16s<N> narrowed_product(bfloat16s<N> product, const Factors&... factors) {
  ((product = aie::mul(product, factors).template to_vector<bfloat16>()), ...);
  return product;
}

/// A number too large for an int32 is whole already.
template <unsigned N>
IRONSAND_INLINE bfloat16s<N> whole_or_same(const vector<int32, N>& whole, const bfloat16s<N>& x) {
  constexpr bfloat16 limit = 0x1p31F;
  return select(to_float<bfloat16>(whole), x, gt(aie::abs(x), limit));
}

}  // namespace aie::detail

/// Approximates `1 / sqrt(x)` in each lane, by one step of Newton's method from a guess that is
/// made from the bits.
template <unsigned N>
IRONSAND_INLINE auto getRsqrtBf16(const aie::vector<bfloat16, N>& x) {
  using aie::detail::narrowed_product;
  constexpr bfloat16 half = 0.5F, three_halves = 1.5F;
  const auto guess = aie::vector_cast<bfloat16>(
      aie::sub(int16{0x5f37}, aie::downshift(aie::vector_cast<int16>(x), 1)));
  return narrowed_product(guess, aie::sub(three_halves, narrowed_product(x, half, guess, guess)));
}

/// Approximates the square root of each lane, as `x * getRsqrtBf16(x)`.
template <unsigned N>
IRONSAND_INLINE auto getSqrtBf16(const aie::vector<bfloat16, N>& x) {
  return aie::detail::narrowed_product(x, getRsqrtBf16(x));
}

/// Approximates the error function of each lane by the first three terms of its series, clamped
/// between -1 and 1.
template <unsigned N>
IRONSAND_INLINE auto getErfBf16(const aie::vector<bfloat16, N>& x) {
  using aie::detail::narrowed_product;
  constexpr double scale = 1.1283791670955126;  // 2 / sqrt(pi)
  constexpr bfloat16 first = scale, third = -scale / 3, fifth = scale / 10, high = 1, low = -1;
  const auto square = narrowed_product(x, x);
  const auto sum = aie::mac(aie::mac(aie::mul(x, first), narrowed_product(square, x), third),
                            narrowed_product(square, square, x), fifth);
  return aie::clamp(sum.template to_vector<bfloat16>(), low, high);
}

/// Approximates `1 / (1 + exp(-x))` in each lane by two parabolas that meet at 0. It gives 0 below
/// -4, and 1 above 4.
template <unsigned N>
IRONSAND_INLINE auto getSigmoidBf16(const aie::vector<bfloat16, N>& x) {
  constexpr bfloat16 middle = 0.5F, slope = 0.25F, bend = 1.0F / 32, high = 4, low = -4;
  const auto held = aie::clamp(x, low, high);
  const auto line = aie::add(aie::mul(held, slope), middle);
  return aie::msc(line, aie::detail::narrowed_product(aie::abs(held), bend), held)
      .template to_vector<bfloat16>();
}

/// Rounds each lane down to a whole number.
template <unsigned N>
IRONSAND_INLINE auto getFloorBf16(const aie::vector<bfloat16, N>& x) {
  return aie::detail::whole_or_same(aie::to_fixed<int32>(x), x);
}

/// Rounds each lane up to a whole number.
template <unsigned N>
IRONSAND_INLINE auto getCeilBf16(const aie::vector<bfloat16, N>& x) {
  const auto negated = aie::sub(aie::zeros<bfloat16, N>(), x);
  return aie::detail::whole_or_same(aie::neg(aie::to_fixed<int32>(negated)), x);
}

/// Returns the magnitude of each lane, as `aie::abs` does.
template <aie::Vector V>
IRONSAND_INLINE V getAbs(const V& x) {
  return aie::abs(x);
}
