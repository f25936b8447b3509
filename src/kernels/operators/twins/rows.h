#pragma once

#include "common.h"
#include "precise.h"

namespace twin {

/// Every other one of `2 * lanes` neighbours.
struct Pairs {
  Halves even, odd;
};

inline Pairs load_pairs(const bfloat16* from) {
  const auto both = aie::load_v<2 * lanes>(from);
  return {aie::filter_even(both), aie::filter_odd(both)};
}

/// `c[first + i]` is row `i` of `a` times `b`.
inline void matrix_vector(Input a, Input b, Output c, int first) {
  for (int row = 0; row < a.size / b.size; ++row) {
    Sums sums = aie::zeros<accfloat, lanes>();
    for (int k = 0; k < b.size; k += 2 * lanes) {
      const Pairs left = load_pairs(&a[row * b.size + k]), right = load_pairs(&b[k]);
      sums = aie::mac(aie::mac(sums, left.even, right.even), left.odd, right.odd);
    }
    c[first + row] = to_half(total_of(sums.to_vector<float>()));
  }
}

template <class Term>
float mean_of(Input x, Term term) {
  Floats sums = floats(0);
  int i = 0;
  for (; i + lanes <= x.size; i += lanes) sums = aie::add(sums, term(load(&x[i])));
  float total = total_of(sums);
  if (i < x.size) total += total_of(term(load_first(&x[i], x.size - i)));
  return total / static_cast<float>(x.size);
}

/// Takes values of a row to its normal form, rounded.
class Normalizer {
 public:
  Normalizer(Input x, bool centres, float epsilon)
      : mean_(centres ? mean_of(x, [](Halves values) { return widen(values); }) : 0) {
    const float variance = mean_of(x, [&](Halves values) {
      // A product of bfloat16 is exact, and unlike one of floats it keeps an infinity.
      if (!centres) return aie::mul(values, values).to_vector<float>();
      const Floats distances = aie::sub(widen(values), floats(mean_));
      return times(distances, distances);
    });
    scale_ = 1 / precise::sqrt(variance + epsilon);
  }

  Halves operator()(Halves values) const {
    return narrow(times(aie::sub(widen(values), floats(mean_)), floats(scale_)));
  }

 private:
  float mean_, scale_;
};

inline void norm(Input x, Output y, int centres, float epsilon) {
  const NearestEven rounding;
  map(x.size, y.data, Normalizer(x, centres != 0, epsilon), x.data);
}

inline void weighted_norm(Input x, Input weight, Output y, int centres, float epsilon) {
  const NearestEven rounding;
  const Normalizer normal(x, centres != 0, epsilon);
  const auto weighted = [&](Halves values, Halves factors) {
    return narrow(aie::mul(normal(values), factors));
  };
  map(x.size, y.data, weighted, x.data, weight.data);
}

/// Each row of `angles` serves an equal run of the rows of `x`.
inline void rotate(Input x, Input angles, Output y, int columns, int two_halves) {
  const NearestEven rounding;
  const int rows_per_angle = x.size / angles.size, half = columns / 2;
  for (int row = 0; row < x.size / columns; ++row) {
    const bfloat16* from = &x[row * columns];
    bfloat16* to = &y[row * columns];
    for (int i = 0; i < half; i += lanes) {
      const auto [cosine, sine] = load_pairs(&angles[row / rows_per_angle * columns + 2 * i]);
      const auto [real, imaginary] =
          two_halves != 0 ? Pairs{load(from + i), load(from + half + i)} : load_pairs(from + 2 * i);
      const Halves first = narrow(aie::msc(aie::mul(real, cosine), imaginary, sine));
      const Halves second = narrow(aie::mac(aie::mul(imaginary, cosine), real, sine));
      if (two_halves != 0) {
        aie::store_v(to + i, first);
        aie::store_v(to + half + i, second);
      } else {
        const auto [low, high] = aie::interleave_zip(first, second, 1);
        aie::store_v(to + 2 * i, aie::concat(low, high));
      }
    }
  }
}

}  // namespace twin
