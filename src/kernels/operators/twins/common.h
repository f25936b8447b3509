#pragma once

// Ironsand's own kernels, written for a core. Each does its arithmetic in the order of the built-in
// kernel of the same name. They use no maths library, and little stack.

#include <stdint.h>

#include <aie_api/aie.hpp>

namespace twin {

/// All of an array that the design declares. Its size is a constant once the kernel is inlined.
template <class T>
struct Span {
  Span(void* start, int bytes)
      : data(static_cast<T*>(start)), size(bytes / static_cast<int>(sizeof(T))) {}
  T& operator[](int index) const { return data[index]; }

  T* data;
  int size;
};

using Input = Span<const bfloat16>;
using Output = Span<bfloat16>;

constexpr int lanes = 16;
using Halves = aie::vector<bfloat16, lanes>;
using Floats = aie::vector<float, lanes>;
using Sums = aie::accum<accfloat, lanes>;

constexpr float infinity = __builtin_inff();

/// Makes the core round to nearest while it lives.
class NearestEven {
 public:
  NearestEven() : earlier_(aie::swap_rounding(aie::rounding_mode::conv_even)) {}
  NearestEven(const NearestEven&) = delete;
  ~NearestEven() { aie::set_rounding(earlier_); }

 private:
  aie::rounding_mode earlier_;
};

inline int lesser(int a, int b) { return a < b ? a : b; }
inline int within(int value, int high) { return value < 0 ? 0 : lesser(value, high); }

inline float to_float(bfloat16 value) {
  return __builtin_bit_cast(float, uint32_t{__builtin_bit_cast(uint16_t, value)} << 16);
}

/// Rounds to nearest, whatever the core's mode.
inline bfloat16 to_half(float value) {
  const uint32_t bits = __builtin_bit_cast(uint32_t, value);
  const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
  const uint32_t rounded = is_nan ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  return __builtin_bit_cast(bfloat16, static_cast<uint16_t>(rounded));
}

inline Floats floats(float value) { return aie::broadcast<float, lanes>(value); }
inline Halves halves(float value) { return aie::broadcast<bfloat16, lanes>(to_half(value)); }
inline Halves load(const bfloat16* from) { return aie::load_v<lanes>(from); }
inline Floats load(const float* from) { return aie::load_v<lanes>(from); }
inline Floats widen(Halves values) { return Sums(values).to_vector<float>(); }
inline Halves narrow(Sums values) { return values.to_vector<bfloat16>(); }
inline Halves narrow(Floats values) { return narrow(Sums(values)); }
inline Floats times(Floats a, Floats b) { return aie::mul(a, b).to_vector<float>(); }

/// Each lane's greater, or that of `a` if either is a NaN.
template <class Vector>
Vector larger(Vector a, Vector b) {
  return aie::select(a, b, aie::gt(b, a));
}

inline Halves clamped(Halves x, float low, float high) {
  x = larger(x, halves(low));
  return aie::select(x, halves(high), aie::gt(x, halves(high)));
}

/// The first `count` lanes.
inline aie::mask<lanes> first_lanes(int count) {
  return aie::mask<lanes>::from_uint32((1U << within(count, lanes)) - 1);
}

/// Adds up the lanes by halves.
inline float total_of(Floats values) {
  for (int half = lanes / 2; half > 0; half /= 2)
    values = aie::add(values, aie::shuffle_down_rotate(values, half));
  return values.get(0);
}

/// `count` values from any address, and then zeros.
template <class T>
aie::vector<T, lanes> load_first(const T* from, int count) {
  alignas(aie::vector_decl_align) T padded[lanes] = {};
  for (int i = 0; i < count; ++i) padded[i] = from[i];
  return aie::load_v<lanes>(padded);
}

template <class T>
void store_first(T* to, aie::vector<T, lanes> values, int count) {
  alignas(aie::vector_decl_align) T padded[lanes];
  aie::store_v(padded, values);
  for (int i = 0; i < count; ++i) to[i] = padded[i];
}

/// `out[i] = function(inputs[i]...)`, a vector at a time.
template <class Function, class... Inputs>
void map(int count, bfloat16* out, Function function, const Inputs*... inputs) {
  int i = 0;
  for (; i + lanes <= count; i += lanes) aie::store_v(out + i, function(load(inputs + i)...));
  if (i < count) store_first(out + i, function(load_first(inputs + i, count - i)...), count - i);
}

}  // namespace twin
