#pragma once

#include "common.h"
#include "softmax.h"

namespace twin {

/// `cap * tanh(x / cap)`. A core's vectors cannot divide, so Newton's method finds a reciprocal.
inline Floats capped(Floats x, float cap) {
  const Floats one = floats(1), limit = floats(-64 * cap);
  const auto is_negative = aie::lt(x, floats(0));
  const Floats distance = larger(aie::select(aie::sub(floats(0), x), x, is_negative), limit);
  const Floats small = decayed(times(distance, floats(2 / cap)), 0, log2_e);
  const Floats divisor = aie::add(small, one);
  Floats inverse = aie::sub(floats(24.0F / 17), times(divisor, floats(8.0F / 17)));
  for (int step = 0; step < 3; ++step)
    inverse = times(inverse, aie::sub(floats(2), times(divisor, inverse)));
  const Floats size = times(times(aie::sub(one, small), inverse), floats(cap));
  return aie::select(size, aie::sub(floats(0), size), is_negative);
}

/// Of one row's columns from `low` up to `high`; the others are zero. `addend` may be empty, and a
/// `cap` of 0 is none.
inline void softmax_sums(Span<const float> x, Span<const float> addend, Output y,
                         Span<float> scratch, int low, int high, float cap) {
  for (int i = 0; i < x.size; i += lanes) {
    Floats scores = addend.size > 0 ? aie::add(load(&x[i]), load(&addend[i])) : load(&x[i]);
    if (cap > 0) scores = capped(scores, cap);
    const auto is_seen = first_lanes(high - i) & ~first_lanes(low - i);
    aie::store_v(&scratch[i], aie::select(floats(-infinity), scores, is_seen));
  }
  const float greatest = greatest_of(scratch.data, x.size, -infinity);
  Floats sums = floats(0);
  for (int i = 0; i < x.size; i += lanes) {
    const Floats values = decayed(load(&scratch[i]), greatest, log2_e);
    aie::store_v(&scratch[i], values);
    sums = aie::add(sums, values);
  }
  store_scaled(scratch.data, low < high ? high : 0, 1 / total_of(sums), y.data, y.size);
}

inline void softmax_floats(Span<const float> x, Output y, Span<float> scratch, int low, int high,
                           float cap) {
  softmax_sums(x, {nullptr, 0}, y, scratch, low, high, cap);
}

}  // namespace twin
