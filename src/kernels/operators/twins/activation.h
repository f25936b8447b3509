#pragma once

#include "common.h"
#include "precise.h"

namespace twin {

/// A straight piece of tanh.
struct Piece {
  Halves slope, offset;
};

/// The pieces are a quarter wide, and a boundary belongs to the piece on its right.
inline Piece piece_at(Halves x) {
  // For each piece from 0 up, in bfloat16: where it starts, its slope and its offset.
  static constexpr int16_t pieces[16][3] = {
      {0x0000, 0x3f80, 0x0000}, {0x3e80, 0x3f5e, 0x3cfc}, {0x3f00, 0x3f31, 0x3df5},
      {0x3f40, 0x3f01, 0x3e85}, {0x3f80, 0x3eb2, 0x3ed5}, {0x3fa0, 0x3e6b, 0x3f10},
      {0x3fc0, 0x3e15, 0x3f30}, {0x3fe0, 0x3dbc, 0x3f48}, {0x4000, 0x3d67, 0x3f5a},
      {0x4010, 0x3d11, 0x3f66}, {0x4020, 0x3cae, 0x3f6f}, {0x4030, 0x3c50, 0x3f75},
      {0x4040, 0x3bf6, 0x3f79}, {0x4050, 0x3ba7, 0x3f7b}, {0x4060, 0x3b3a, 0x3f7d},
      {0x4070, 0x0000, 0x3f80},
  };
  using Bits = aie::vector<int16_t, lanes>;
  const auto all = [](int16_t bits) { return aie::broadcast<int16_t, lanes>(bits); };
  const Bits bits = aie::vector_cast<int16_t>(x), size = aie::bit_and(bits, all(0x7fff));
  const Bits place = aie::select(size, aie::sub(size, all(1)), aie::lt(bits, all(0)));
  Bits slope = all(pieces[0][1]), offset = all(pieces[0][2]);
  for (const auto& piece : pieces) {
    const auto is_reached = aie::ge(place, all(piece[0]));
    slope = aie::select(slope, all(piece[1]), is_reached);
    offset = aie::select(offset, all(piece[2]), is_reached);
  }
  offset = aie::bit_or(offset, aie::bit_xor(bits, size));
  return {aie::vector_cast<bfloat16>(slope), aie::vector_cast<bfloat16>(offset)};
}

/// Narrows, and makes either zero positive.
inline Halves stored(Sums values) { return narrow(aie::add(values, halves(0))); }
inline Halves halved(Halves x) { return narrow(aie::mul(x, halves(0.5F))); }

inline Halves tanh_of(Halves x) {
  const Piece piece = piece_at(x);
  return stored(aie::mac(Sums(piece.offset), piece.slope, clamped(x, -4, 4)));
}

inline Halves sigmoid_of(Halves x) {
  const Halves half_x = halved(clamped(x, -8, 8 - 1.0F / 32)), half = halves(0.5F);
  const Piece piece = piece_at(half_x);
  return stored(aie::mac(aie::mac(Sums(half), half, piece.offset), piece.slope, halved(half_x)));
}

inline Halves silu_of(Halves x) { return stored(aie::mul(larger(x, halves(-8)), sigmoid_of(x))); }

inline Halves gelu_of(Halves x) {
  const Halves cubic = stored(aie::mul(x, halves(0.03564453125F)));
  const Halves inner =
      stored(aie::mac(aie::mul(x, halves(0.796875F)), cubic, stored(aie::mul(x, x))));
  const Halves half = halved(larger(x, halves(-8)));
  return stored(aie::mac(Sums(half), tanh_of(inner), half));
}

template <Halves (*function)(Halves)>
void activate(Input x, Output y, int count) {
  const NearestEven rounding;
  map(count, y.data, [](Halves values) { return function(values); }, x.data);
}

inline void gelu_exact(Input x, Output y, int count) {
  for (int i = 0; i < count; ++i) {
    const double value = to_float(x[i]) < -20 ? -20 : to_float(x[i]);
    const double share = value < 0 ? precise::normal_tail(-value) : 1 - precise::normal_tail(value);
    const bfloat16 result = to_half(static_cast<float>(value * share));
    y[i] = (__builtin_bit_cast(uint16_t, result) & 0x7f80) == 0 ? to_half(0) : result;
  }
}

inline void logarithm(Span<const float> x, Output y, int count, float offset) {
  for (int i = 0; i < count; ++i) y[i] = to_half(static_cast<float>(precise::log(x[i] + offset)));
}

}  // namespace twin
