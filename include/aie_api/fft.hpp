#pragma once

/// @file
/// The stages of a decimation-in-time FFT of `n` points.
///
/// A stage of radix R joins R transforms of `n / (R * V)` points into one, and does so V times. V
/// is the template argument `Vectorization`, which is `n / R` in the first stage and 1 in the last.
/// Twiddle table r holds `exp(-2 pi i r j V / n)` for each j.
///
/// Integer twiddles have `twiddle_shift` bits after the point, and integer results are shifted
/// right by `shift` in the core's modes. These functions need complex vectors, which the device has
/// only under Chess.

#include "detail/narrow.hpp"

namespace aie {
namespace detail {

template <class Part>
IRONSAND_ALWAYS_INLINE Part fft_result(int64_t value, unsigned shift) {
  return static_cast<Part>(narrow_one<Part>(value, static_cast<int>(shift)));
}

template <class Part>
IRONSAND_ALWAYS_INLINE Part fft_result(float value, unsigned /*shift*/) {
  if constexpr (std::is_same_v<Part, bfloat16>) {
    return bits_as<Part>(uint16(view<uint32>(round_to_bfloat16(splat<1>(value)))[0] >> 16));
  } else {
    return value;
  }
}

/// `value * exp(2 pi i steps / Radix)`. For radix 3 and 5 the device rounds its constants to the
/// twiddles' precision, and this does not, so the last bits differ.
template <unsigned Radix, class Real>
IRONSAND_INLINE complex<Real> turned(complex<Real> value, unsigned steps) {
  if constexpr (4 % Radix == 0) {
    for (unsigned i = 0; i < steps * (4 / Radix); ++i) value = {-value.imag, value.real};
    return value;
  } else {
    constexpr double cosine = Radix == 3 ? -0.5 : 0.30901699437494742;
    constexpr double sine = Radix == 3 ? 0.86602540378443865 : 0.95105651629515357;
    complex<double> exact(value.real, value.imag);
    for (unsigned i = 0; i < steps; ++i) {
      exact = {exact.real * cosine - exact.imag * sine, exact.real * sine + exact.imag * cosine};
    }
    return {exact.real, exact.imag};
  }
}

template <unsigned Radix, class Input, class Output, class Twiddle>
IRONSAND_ALWAYS_INLINE void fft_stage(const Input* x, const Twiddle* const (&twiddles)[Radix - 1],
                                      unsigned n, unsigned vectorization, unsigned twiddle_shift,
                                      unsigned shift, bool is_inverse, Output* out) {
  IRONSAND_REFUSE(complex_vector, Input);
  IRONSAND_REFUSE_IF(fft_radix, is_npu2 && Radix % 2 == 1);
  using real = std::conditional_t<is_floating_point_v<Input>, float, int64_t>;
  require(vectorization != 0 && n % (Radix * vectorization) == 0 && twiddle_shift < 32,
          "the size of an FFT stage must be a multiple of its radix times its vectorization");
  const real one = is_floating_point_v<Input> ? 1 : real(int64_t{1} << twiddle_shift);
  for (unsigned at = 0; at < n / Radix; ++at) {
    const unsigned group = at / vectorization;
    complex<real> terms[Radix];
    for (unsigned r = 0; r < Radix; ++r) {
      const Input from = x[(group * Radix + r) * vectorization + at % vectorization];
      const complex<real> value(from.real, from.imag);
      complex<real> turn(one, 0);
      if (r != 0) turn = {twiddles[r - 1][group].real, twiddles[r - 1][group].imag};
      if (is_inverse) turn.imag = -turn.imag;
      terms[r] = {value.real * turn.real - value.imag * turn.imag,
                  value.real * turn.imag + value.imag * turn.real};
    }
    for (unsigned q = 0; q < Radix; ++q) {
      complex<real> sum(0, 0);
      for (unsigned r = 0; r < Radix; ++r) {
        const auto term = turned<Radix>(terms[r], r * q * (is_inverse ? 1 : Radix - 1) % Radix);
        sum = {sum.real + term.real, sum.imag + term.imag};
      }
      out[q * (n / Radix) + at] = {fft_result<part_of<Output>>(sum.real, shift),
                                   fft_result<part_of<Output>>(sum.imag, shift)};
    }
  }
}

}  // namespace detail

/// Computes a stage that joins two transforms into one, from `x` into `out`.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
IRONSAND_ALWAYS_INLINE void fft_dit_r2_stage(const Input* x, const Twiddle* twiddles, unsigned n,
                                             unsigned twiddle_shift, unsigned shift,
                                             bool is_inverse, Output* out) {
  detail::fft_stage<2>(x, {twiddles}, n, Vectorization, twiddle_shift, shift, is_inverse, out);
}

/// Computes a stage that joins four transforms into one. Its twiddle tables are passed in the order
/// 2, 1, 3.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
IRONSAND_ALWAYS_INLINE void fft_dit_r4_stage(const Input* x, const Twiddle* second,
                                             const Twiddle* first, const Twiddle* third, unsigned n,
                                             unsigned twiddle_shift, unsigned shift,
                                             bool is_inverse, Output* out) {
  detail::fft_stage<4>(x, {first, second, third}, n, Vectorization, twiddle_shift, shift,
                       is_inverse, out);
}

/// Computes a stage that joins three transforms into one. NPU2 refuses it.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
IRONSAND_ALWAYS_INLINE void fft_dit_r3_stage(const Input* x, const Twiddle* first,
                                             const Twiddle* second, unsigned n,
                                             unsigned twiddle_shift, unsigned shift,
                                             bool is_inverse, Output* out) {
  detail::fft_stage<3>(x, {first, second}, n, Vectorization, twiddle_shift, shift, is_inverse, out);
}

/// Computes a stage that joins five transforms into one. NPU2 refuses it.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
IRONSAND_ALWAYS_INLINE void fft_dit_r5_stage(const Input* x, const Twiddle* first,
                                             const Twiddle* second, const Twiddle* third,
                                             const Twiddle* fourth, unsigned n,
                                             unsigned twiddle_shift, unsigned shift,
                                             bool is_inverse, Output* out) {
  detail::fft_stage<5>(x, {first, second, third, fourth}, n, Vectorization, twiddle_shift, shift,
                       is_inverse, out);
}

/// Computes a stage of radix 2 on floats, which need no shifts.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
  requires detail::is_floating_point_v<Input>
IRONSAND_ALWAYS_INLINE void fft_dit_r2_stage(const Input* x, const Twiddle* twiddles, unsigned n,
                                             bool is_inverse, Output* out) {
  fft_dit_r2_stage<Vectorization>(x, twiddles, n, 0, 0, is_inverse, out);
}

/// Computes a stage of radix 4 on floats, which need no shifts.
template <unsigned Vectorization, class Input, class Output, class Twiddle>
  requires detail::is_floating_point_v<Input>
IRONSAND_ALWAYS_INLINE void fft_dit_r4_stage(const Input* x, const Twiddle* second,
                                             const Twiddle* first, const Twiddle* third, unsigned n,
                                             bool is_inverse, Output* out) {
  fft_dit_r4_stage<Vectorization>(x, second, first, third, n, 0, 0, is_inverse, out);
}

}  // namespace aie
