#pragma once

#include "common.h"
#include "product.h"

namespace twin {

constexpr float log2_e = 1.44269504F, lowest = -3.40282347e38F;

/// A softmax over blocks that come one after another. All zeros is the state before the first.
struct Running {
  float greatest, total;
};

/// `a * b + c` as if with one rounding, where `c` is the larger term. A core has no such
/// instruction, so this adds back what the product and the sum each lose.
__attribute__((noinline)) inline Floats fused(Floats a, Floats b, Floats c) {
  const auto top_of = [](Floats x) {
    return aie::vector_cast<float>(aie::bit_and(int32_t{-4096}, aie::vector_cast<int32_t>(x)));
  };
  const Floats a_top = top_of(a), a_rest = aie::sub(a, a_top);
  const Floats b_top = top_of(b), b_rest = aie::sub(b, b_top);
  const Floats product = times(a, b), sum = aie::add(c, product);
  Floats lost = aie::sub(times(a_top, b_top), product);
  lost = aie::add(aie::add(lost, times(a_top, b_rest)), times(a_rest, b_top));
  lost = aie::add(lost, times(a_rest, b_rest));
  return aie::add(sum, aie::add(aie::add(aie::sub(c, sum), product), lost));
}

/// `exp(x - greatest)` for a `rate` of `log2_e`.
__attribute__((noinline)) inline Floats decayed(Floats x, float greatest, float rate) {
  // A masked score is minus infinity, which a core's float product would turn into a NaN.
  const Floats distance = aie::sub(x, floats(greatest));
  const auto is_masked = aie::lt(distance, floats(-1e30F));
  const Floats exponent = aie::select(times(distance, floats(rate)), floats(-126), is_masked);
  // Adding 1.5 * 2^23 + 127 leaves the exponent field of the nearest power of two in the low bits.
  const Floats shifter = floats(12583039.0F), shifted = aie::add(exponent, shifter);
  const Floats fraction = aie::sub(exponent, aie::sub(shifted, shifter));
  static constexpr float terms[] = {5.5917311e-02F, 2.4023719e-01F, 6.9312197e-01F, 1.0F};
  Floats power = floats(9.6004643e-03F);
  for (const float term : terms) power = fused(power, fraction, floats(term));
  const auto field = aie::bit_and(int32_t{0xff}, aie::vector_cast<int32_t>(shifted));
  return aie::select(times(power, aie::vector_cast<float>(aie::upshift(field, 23))), floats(0),
                     aie::lt(exponent, floats(-125)));
}

inline Floats widen(Floats values) { return values; }

/// The greatest of `floor` and `count` values, passing over NaN. It reads whole vectors.
template <class T>
float greatest_of(const T* values, int count, float floor) {
  Floats best = floats(floor);
  for (int i = 0; i < count; i += lanes)
    best = aie::select(best, larger(best, widen(load(values + i))), first_lanes(count - i));
  for (int half = lanes / 2; half > 0; half /= 2)
    best = larger(best, aie::shuffle_down_rotate(best, half));
  return best.get(0);
}

/// Takes in a block's greatest value. Returns what earlier exponentials must be multiplied by.
inline float raise_to(Running& row, float value, float rate) {
  if (row.total != 0 && value <= row.greatest) return 1;
  const float factor = row.total == 0 ? 1 : decayed(floats(row.greatest), value, rate).get(0);
  row = {value, row.total * factor};
  return factor;
}

/// Stores the exponentials of the first `count` values, and returns their sum.
inline float exponentiate(const bfloat16* x, int count, float greatest, float* out) {
  Floats sums = floats(0);
  for (int i = 0; i < count; i += lanes) {
    const Floats values = aie::select(floats(0), decayed(widen(load(x + i)), greatest, log2_e),
                                      first_lanes(count - i));
    aie::store_v(out + i, values);
    sums = aie::add(sums, values);
  }
  return total_of(sums);
}

/// The first `count` values times `factor`, and then zeros up to `size`.
inline void store_scaled(const float* values, int count, float factor, bfloat16* y, int size) {
  const NearestEven rounding;
  for (int i = 0; i < size; i += lanes) {
    const Halves scaled = i < count ? narrow(times(load(values + i), floats(factor))) : halves(0);
    aie::store_v(y + i, aie::select(halves(0), scaled, first_lanes(count - i)));
  }
}

inline void softmax_rows(Input x, Output y, Span<float> scratch, int count) {
  for (int start = 0; start < x.size; start += scratch.size) {
    const float greatest = greatest_of(&x[start], count, -infinity);
    const float total = exponentiate(&x[start], count, greatest, scratch.data);
    store_scaled(scratch.data, count, 1 / total, &y[start], scratch.size);
  }
}

inline void softmax_scan(Input x, Span<Running> row, Span<float> scratch, int count) {
  raise_to(row[0], greatest_of(x.data, count, lowest), log2_e);
  row[0].total += exponentiate(x.data, count, row[0].greatest, scratch.data);
}

inline void softmax_block(Input x, Span<const Running> row, Output y, Span<float> scratch,
                          int count) {
  exponentiate(x.data, count, row[0].greatest, scratch.data);
  store_scaled(scratch.data, count, 1 / row[0].total, y.data, y.size);
}

/// Query `i` sees the keys from `low + i * step` up to `high + i * step`.
inline void weigh_keys(Input q, Input k, Output weights, Span<float> factors, Span<Running> state,
                       Span<float> scores, int rows, int count, int low, int high, int step,
                       float scale) {
  const NearestEven rounding;
  const int keys = weights.size / factors.size, width = k.size / keys;
  const int used = (count + lanes - 1) / lanes * lanes;
  for (int i = 0; i < rows * used; i += lanes) aie::store_v(&scores[i], floats(0));
  multiply_add<bfloat16>({q.data, width, 1}, {k.data, 1, width}, scores.data, rows, used, width);
  const float rate = scale * log2_e;
  for (int row = 0; row < rows; ++row) {
    float* own = &scores[row * used];
    for (int i = 0; i < within(low + row * step, count); ++i) own[i] = -infinity;
    for (int i = within(high + row * step, count); i < used; ++i) own[i] = -infinity;
    factors[row] = raise_to(state[row], greatest_of(own, used, lowest), rate);
    Floats sums = floats(0);
    for (int i = 0; i < used; i += lanes) {
      const Halves weight = narrow(decayed(load(own + i), state[row].greatest, rate));
      aie::store_v(&weights[row * keys + i], weight);
      sums = aie::add(sums, widen(weight));
    }
    state[row].total += total_of(sums);
  }
}

inline void invert_totals(Span<const Running> state, Span<float> factors) {
  for (int i = 0; i < factors.size; ++i) factors[i] = state[i].total == 0 ? 0 : 1 / state[i].total;
}

inline void add_values(Input weights, Span<const float> factors, Input v, Span<float> sums,
                       int rows, int count) {
  const int keys = weights.size / factors.size, width = v.size / keys;
  for (int row = 0; row < rows; ++row) {
    if (factors[row] == 1) continue;
    for (int i = row * width; i < (row + 1) * width; i += lanes)
      aie::store_v(&sums[i], times(load(&sums[i]), floats(factors[row])));
  }
  multiply_add<bfloat16>({weights.data, keys, 1}, {v.data, width, 1}, sums.data, rows, width,
                         count);
}

inline void store_attention(Span<const float> sums, Span<const float> factors, Output out) {
  const int width = sums.size / factors.size;
  for (int row = 0; row < factors.size; ++row) {
    store_scaled(&sums[row * width], factors[row] == 0 ? 0 : width, factors[row], &out[row * width],
                 width);
  }
}

}  // namespace twin
