#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "kernels/builtin.hpp"
#include "kernels/registry.hpp"
#include "support/diagnostics.hpp"

namespace ironsand::testing {

inline constexpr Rounding all_roundings[] = {Rounding::floor,           Rounding::ceil,
                                             Rounding::symmetric_floor, Rounding::symmetric_ceil,
                                             Rounding::positive_inf,    Rounding::negative_inf,
                                             Rounding::symmetric_inf,   Rounding::symmetric_zero,
                                             Rounding::conv_even,       Rounding::conv_odd};

inline void on_every_target(const std::function<void()>& check) {
  builtin::for_each_simd_target([&](std::string_view target) {
    SCOPED_TRACE(target);
    check();
  });
}

struct Argument {
  template <class T>
  Argument(const std::vector<T>& array)
      : value{.pointer = reinterpret_cast<std::byte*>(const_cast<T*>(array.data()))} {}
  Argument(std::int64_t number) : value{.integer = number} {}
  Scalar value;
};

/// Links a built-in kernel and calls it once, outside any machine.
inline void call(const Kernel& kernel, const std::vector<Argument>& arguments, CoreContext& core,
                 Architecture architecture = Architecture::aie2p) {
  std::vector<Scalar> values;
  values.reserve(arguments.size());
  for (const Argument& argument : arguments) values.push_back(argument.value);
  find_builtin_kernel(kernel, architecture).value().call(core, values.data());
}

inline void call(const Kernel& kernel, const std::vector<Argument>& arguments,
                 Architecture architecture = Architecture::aie2p) {
  CoreContext core;
  call(kernel, arguments, core, architecture);
}

/// A cascade that never blocks.
struct QueuedCascade final : CorePorts {
  void put_cascade(const void* word) override {
    std::memcpy(words.emplace_back().data(), word, cascade_word_bytes);
  }
  void get_cascade(void* word) override {
    std::memcpy(word, words.at(taken++).data(), cascade_word_bytes);
  }
  void put_stream(uint32_t) override { FAIL(); }
  uint32_t get_stream() override { throw std::logic_error("no stream"); }
  void acquire_lock(unsigned, int) override { FAIL(); }
  void release_lock(unsigned, int) override { FAIL(); }

  std::vector<std::array<std::byte, cascade_word_bytes>> words;
  std::size_t taken = 0;
};

/// Any bits at all.
template <class T>
std::vector<T> random_bits(std::int64_t count, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (std::is_same_v<T, bf16>) {
      value = bf16::from_bits(engine());
    } else {
      value = static_cast<T>(engine());
    }
  }
  return values;
}

template <class T>
std::vector<T> random_between(std::int64_t count, float low, float high, unsigned seed) {
  std::mt19937 engine(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(low + (high - low) * (engine() % 65536) / 65536);
  return values;
}

inline std::vector<std::uint16_t> bits_of(const std::vector<bf16>& values) {
  std::vector<std::uint16_t> bits;
  bits.reserve(values.size());
  for (const bf16 value : values) bits.push_back(value.bits);
  return bits;
}

/// A whole number next to `x`, by the definition of each mode.
inline double round_whole(double x, Rounding mode) {
  const double down = std::floor(x), up = std::ceil(x);
  const double inward = x < 0 ? up : down, outward = x < 0 ? down : up;
  const double even = std::fmod(down, 2) == 0 ? down : up, odd = even == down ? up : down;
  if (mode >= Rounding::positive_inf && x - down != 0.5) return x - down < 0.5 ? down : up;
  const double choices[] = {down, up, inward, outward, up, down, outward, inward, even, odd};
  return choices[static_cast<int>(mode)];
}

/// To 8 significant bits.
inline bf16 round_bf16(double x, Rounding mode = Rounding::floor) {
  if (std::isnan(x)) return bf16::from_bits(0x7fc0);
  if (x == 0 || std::isinf(x)) return bf16(static_cast<float>(x));
  const double step = std::ldexp(1, std::max(std::ilogb(x), -126) - 7);
  const double rounded = std::copysign(round_whole(x / step, mode) * step, x);
  return bf16(
      static_cast<float>(std::abs(rounded) < 0x1p128 ? rounded : std::copysign(HUGE_VAL, x)));
}

inline float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? x * 0 : x; }

}  // namespace ironsand::testing
