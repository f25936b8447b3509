#pragma once

// Functions in double precision, for results that must round as the true value does. A core
// computes these in software, one number at a time.

#include <stdint.h>

namespace twin::precise {

constexpr double ln_2 = 0.6931471805599453;

/// For `x` at most 0.
inline double exp(double x) {
  if (!(x > -700)) return x < 0 ? 0 : x;
  const int twos = static_cast<int>(x / ln_2 - 0.5);
  const double rest = x - twos * ln_2;
  double sum = 1;
  for (int n = 13; n > 0; --n) sum = 1 + sum * rest / n;
  return sum * __builtin_bit_cast(double, static_cast<uint64_t>(1023 + twos) << 52);
}

inline double log(double x) {
  if (!(x > 0)) return x == 0 ? -__builtin_inf() : __builtin_nan("");
  if (x == __builtin_inf()) return x;
  // Leaves a factor from about 0.7 to 1.4, where the series of atanh is short.
  const auto bits = __builtin_bit_cast(int64_t, x);
  const int twos = static_cast<int>((bits - 0x3fe6a00000000000) >> 52);
  const double factor = __builtin_bit_cast(double, bits - twos * (int64_t{1} << 52));
  const double ratio = (factor - 1) / (factor + 1);
  double sum = 0;
  for (int n = 17; n > 0; n -= 2) sum = 1.0 / n + sum * ratio * ratio;
  return twos * ln_2 + 2 * ratio * sum;
}

/// The nearest float to the root. NPU1 has no instruction for it, and its libraries have no
/// `sqrtf`.
inline float sqrt(float x) {
  if (!(x > 0) || x == __builtin_inff()) return x < 0 ? __builtin_nanf("") : x;
  // Halving the bits halves the exponent, which is within 7% of the root. Each of Newton's steps
  // then doubles the correct digits.
  const double square = x;
  double root = __builtin_bit_cast(
      double, (__builtin_bit_cast(uint64_t, square) >> 1) + (uint64_t{1023} << 51));
  for (int step = 0; step < 4; ++step) root = (root + square / root) / 2;
  return static_cast<float>(root);
}

/// The nearest float to `e^x`, for any `x`.
inline float exp_as_float(double x) {
  return x > 89 ? __builtin_inff() : static_cast<float>(x > 0 ? 1 / exp(-x) : exp(x));
}

inline float exponential(float x) { return exp_as_float(x); }
/// `log(1 + e^x)`.
inline float softplus(float x) {
  return static_cast<float>((x > 0 ? x : 0) + log(1 + exp(x > 0 ? -x : x)));
}
inline float quotient(float a, float b) { return a / b; }

/// With the special cases of C's `pow`.
inline float power(float base, float exponent) {
  const float size = __builtin_fabsf(base), count = __builtin_fabsf(exponent);
  if (exponent == 0 || base == 1 || (size == 1 && count == __builtin_inff())) return 1;
  // From 2^24 on, every float is even.
  const int whole = count < 0x1p24F ? static_cast<int>(count) : 0;
  const bool is_whole = count >= 0x1p24F || static_cast<float>(whole) == count;
  if (base < 0 && size != __builtin_inff() && !is_whole) return __builtin_nanf("");
  const float result = exp_as_float(exponent * log(size));
  const bool is_negative = __builtin_bit_cast(int32_t, base) < 0 && is_whole && whole % 2 == 1;
  return is_negative ? -result : result;
}

/// The chance that a standard normal variable is above `x`, which is not negative.
inline double normal_tail(double x) {
  const double density = 0.3989422804014327 * exp(-x * x / 2);
  if (x < 3) {
    double sum = 1;
    for (int n = 65; n > 1; n -= 2) sum = 1 + sum * x * x / n;
    return 0.5 - density * x * sum;
  }
  double fraction = x;
  for (int n = 30; n > 0; --n) fraction = x + n / fraction;
  return density / fraction;
}

}  // namespace twin::precise
