#pragma once

// The references here work on doubles, and share nothing with the headers under test.

#include <gtest/gtest.h>

#include <aie_api/aie.hpp>
#include <cmath>
#include <complex>
#include <functional>
#include <source_location>
#include <vector>

namespace lanes {

using aie::accum;
using aie::vector;
using Mode = aie::rounding_mode;
using Saturation = aie::saturation_mode;
using Number = std::complex<double>;
using Values = std::vector<Number>;
using Formula = std::function<Number(int)>;

constexpr Mode all_modes[] = {Mode::floor,          Mode::ceil,           Mode::symmetric_floor,
                              Mode::symmetric_ceil, Mode::positive_inf,   Mode::negative_inf,
                              Mode::symmetric_inf,  Mode::symmetric_zero, Mode::conv_even,
                              Mode::conv_odd};

/// Each test starts on a fresh core.
class AieApi : public testing::Test {
 protected:
  AieApi() { ironsand::this_core() = {}; }
};

template <class T>
Number number(const T& value) {
  if constexpr (requires { value.imag; }) {
    return {static_cast<double>(value.real), static_cast<double>(value.imag)};
  } else {
    return static_cast<double>(value);
  }
}

template <class T, unsigned N>
vector<T, N> make(const Formula& formula) {
  vector<T, N> made{};
  for (unsigned i = 0; i < N; ++i) {
    const Number value = formula(static_cast<int>(i));
    if constexpr (vector<T, N>::is_complex()) {
      made.set(T(value.real(), value.imag()), i);
    } else if constexpr (vector<T, N>::is_integral()) {
      made.set(T(static_cast<int64_t>(value.real())), i);
    } else {
      made.set(T(value.real()), i);
    }
  }
  return made;
}

template <class T, unsigned N>
vector<T, N> ramp(double start = 0, double step = 1) {
  return make<T, N>([=](int i) { return start + step * i; });
}

template <class T, unsigned N>
[[gnu::noinline]] Values values(const vector<T, N>& from) {
  Values found(N);
  for (unsigned i = 0; i < N; ++i) found[i] = number(from.get(i));
  return found;
}

template <class Tag, unsigned N>
[[gnu::noinline]] Values values(const accum<Tag, N>& from) {
  constexpr unsigned parts = accum<Tag, N>::is_complex() ? 2 : 1;
  using Integer = std::conditional_t<sizeof from == 4 * N * parts, int32_t, int64_t>;
  std::conditional_t<accum<Tag, N>::is_integral(), Integer, float> raw[N][parts];
  std::memcpy(raw, &from, sizeof from);
  Values found(N);
  for (unsigned i = 0; i < N; ++i) found[i] = Number(raw[i][0], parts == 2 ? raw[i][parts - 1] : 0);
  return found;
}

template <unsigned N>
[[gnu::noinline]] Values values(const aie::mask<N>& from) {
  Values found(N);
  for (unsigned i = 0; i < N; ++i) found[i] = from.test(i);
  return found;
}

[[gnu::noinline]] inline void expect_values(const Values& found, const Formula& formula,
                                            double tolerance, std::source_location where) {
  for (int i = 0; i < std::ssize(found); ++i) {
    const Number wanted = formula(i);
    if (found[i] == wanted || std::abs(found[i] - wanted) <= tolerance) continue;
    ADD_FAILURE_AT(where.file_name(), static_cast<int>(where.line()))
        << "lane " << i << " is " << found[i] << ", not " << wanted << ", in rounding mode "
        << static_cast<int>(aie::get_rounding());
    return;
  }
}

/// Each lane `i` of a vector, an accumulator or a mask against a formula in `i`.
#define EXPECT_LANES_NEAR(actual, tolerance, ...)                                                  \
  lanes::expect_values(                                                                            \
      lanes::values(actual), [&]([[maybe_unused]] int i) -> lanes::Number { return __VA_ARGS__; }, \
      tolerance, std::source_location::current())
#define EXPECT_LANES(actual, ...) EXPECT_LANES_NEAR(actual, 0, __VA_ARGS__)

inline double rounded(double value, Mode mode = aie::get_rounding()) {
  const double low = std::floor(value);
  const double high = std::ceil(value);
  const double inward = value < 0 ? high : low;
  const double outward = value < 0 ? low : high;
  const bool is_low_even = std::fmod(low, 2) == 0;
  const auto nearest = [&](double on_tie) {
    return value - low == high - value ? on_tie : std::round(value);
  };
  const double in_mode_order[] = {low,
                                  high,
                                  inward,
                                  outward,
                                  nearest(high),
                                  nearest(low),
                                  nearest(outward),
                                  nearest(inward),
                                  nearest(is_low_even ? low : high),
                                  nearest(is_low_even ? high : low)};
  return in_mode_order[std::ranges::find(all_modes, mode) - all_modes];
}

/// To 8 significant bits.
inline double to_bf16(double value, Mode mode = aie::get_rounding()) {
  if (value == 0 || std::isinf(value)) return value;
  const double step = std::ldexp(1, std::max(std::ilogb(value), -126) - 7);
  const double result = rounded(value / step, mode) * step;
  return std::abs(result) < 0x1p128 ? result : result * INFINITY;
}

inline double wrapped(double value, int bits, bool is_signed = true) {
  const double range = std::ldexp(1, bits);
  return value - range * std::floor(value / range + (is_signed ? 0.5 : 0));
}

inline double saturated(double value, int bits, bool is_signed = true) {
  const Saturation mode = aie::get_saturation();
  if (mode == Saturation::none) return wrapped(value, bits, is_signed);
  const double high = std::ldexp(1, bits - is_signed) - 1;
  return std::clamp(value,
                    !is_signed                      ? 0
                    : mode == Saturation::symmetric ? -high
                                                    : -high - 1,
                    high);
}

inline Number sum_of(int count, const Formula& term) {
  Number sum = 0;
  for (int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

}  // namespace lanes
