#pragma once

#include "common.h"

namespace twin {

// These two round in the core's mode, as the kernel library does.
inline void add_in_mode(Input a, Input b, Output y, int count) {
  const auto sum = [](Halves left, Halves right) { return narrow(aie::add(Sums(left), right)); };
  map(count, y.data, sum, a.data, b.data);
}

inline void multiply_in_mode(Input a, Input b, Output y, int count) {
  const auto product = [](Halves left, Halves right) { return narrow(aie::mul(left, right)); };
  map(count, y.data, product, a.data, b.data);
}

inline void add_sized(Input a, Input b, Output y, [[maybe_unused]] int count) {
#ifdef ADD_ELEMS
  count = ADD_ELEMS;
#endif
  add_in_mode(a, b, y, count);
}

inline void multiply_sized(Input a, Input b, Output y, [[maybe_unused]] int count) {
#ifdef MUL_ELEMS
  count = MUL_ELEMS;
#endif
  multiply_in_mode(a, b, y, count);
}

template <aie::rounding_mode mode>
void set_rounding() {
  aie::set_rounding(mode);
}

inline void add(Input a, Input b, Output y, int count) {
  const NearestEven rounding;
  add_in_mode(a, b, y, count);
}

inline void multiply(Input a, Input b, Output y, int count) {
  const NearestEven rounding;
  multiply_in_mode(a, b, y, count);
}

inline void axpy(Input a, Input b, Output y, int count, float factor) {
  const NearestEven rounding;
  const Halves scale = halves(factor);
  const auto step = [&](Halves left, Halves right) {
    return narrow(aie::mac(Sums(right), scale, left));
  };
  map(count, y.data, step, a.data, b.data);
}

inline void clamp(Input x, Output y, int count, float low, float high) {
  map(count, y.data, [&](Halves value) { return clamped(value, low, high); }, x.data);
}

inline void leaky_relu(Input x, Output y, int count, float alpha) {
  const NearestEven rounding;
  const Halves slope = halves(alpha);
  const auto leak = [&](Halves value) { return larger(value, narrow(aie::mul(slope, value))); };
  map(count, y.data, leak, x.data);
}

/// `x` is the 4-bit values, and then a scale for each group.
inline void dequantize(Span<const uint8_t> x, Output y, int group) {
  const NearestEven rounding;
  alignas(aie::vector_decl_align) bfloat16 table[lanes];
  for (int level = 0; level < lanes; ++level) table[level] = to_half(static_cast<float>(level));
  const Halves levels = load(table);
  const auto* scale = reinterpret_cast<const bfloat16*>(&x[y.size / 2]);
  for (int first = 0; first < y.size; first += group) {
    aie::store_v(table, narrow(aie::mul(levels, *scale++)));
    for (int i = first; i < first + group; i += 2) {
      y[i] = table[x[i / 2] & 15];
      y[i + 1] = table[x[i / 2] >> 4];
    }
  }
}

inline void transpose(Input x, Output y, int rows) {
  const int columns = x.size / rows;
  for (int column = 0; column < columns; ++column) {
    for (int row = 0; row < rows; ++row) y[column * rows + row] = x[row * columns + column];
  }
}

}  // namespace twin
