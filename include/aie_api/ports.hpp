#pragma once

// These reach out of the core: cascades, streams and locks. Each call waits until it can finish.

#include "native_types.hpp"

/// A library that has this symbol can block, so it must stay out of line.
extern "C" __attribute__((noinline)) inline ironsand::CorePorts* ironsand_ports() {
  ironsand_tell_work(false);
  ironsand::CorePorts* ports = ironsand::this_core().ports;
  aie::detail::require(ports != nullptr,
                       "it used a cascade, a stream or a lock, and its core has no ports");
  return ports;
}

namespace aie::detail {

template <Register R>
R get_cascade() {
  R value;
  for (unsigned at = 0; at < sizeof value; at += ironsand::cascade_word_bytes) {
    ironsand_ports()->get_cascade(reinterpret_cast<char*>(&value) + at);
  }
  return value;
}

template <class T>
T get_stream() {
  uint32 words[sizeof(T) / 4];
  for (uint32& word : words) word = ironsand_ports()->get_stream();
  return bits_as<T>(words);
}

}  // namespace aie::detail

template <aie::detail::Register R>
void put_mcd(R value, bool is_enabled = true) {
  static_assert(sizeof value % ironsand::cascade_word_bytes == 0, "a cascade word is 512 bits");
  for (unsigned at = 0; is_enabled && at < sizeof value; at += ironsand::cascade_word_bytes) {
    ironsand_ports()->put_cascade(reinterpret_cast<const char*>(&value) + at);
  }
}

/// A number of up to 32 bits, or a vector, in 32-bit words. The end-of-packet flag is not carried.
template <class T>
void put_ms(T value, bool /*is_last*/ = false) {
  if constexpr (std::is_integral_v<T>) {
    ironsand_ports()->put_stream(static_cast<uint32>(value));
  } else {
    uint32 words[(sizeof value + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (const uint32 word : words) ironsand_ports()->put_stream(word);
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#define IRONSAND_RECEIVE(Type)                               \
  template <class R = Type>                                  \
  R get_scd_##Type(bool is_enabled = true) {                 \
    return is_enabled ? aie::detail::get_cascade<R>() : R{}; \
  }                                                          \
  template <class R = Type>                                  \
  R get_ss_##Type() {                                        \
    return aie::detail::get_stream<R>();                     \
  }
IRONSAND_RECEIVE(v64int8)
IRONSAND_RECEIVE(v64uint8)
IRONSAND_RECEIVE(v32int16)
IRONSAND_RECEIVE(v32uint16)
IRONSAND_RECEIVE(v32bfloat16)
IRONSAND_RECEIVE(v16int32)
IRONSAND_RECEIVE(v32int32)
IRONSAND_RECEIVE(v16uint32)
IRONSAND_RECEIVE(v16float)
IRONSAND_RECEIVE(v16acc32)
IRONSAND_RECEIVE(v32acc32)
IRONSAND_RECEIVE(v8acc64)
IRONSAND_RECEIVE(v16acc64)
IRONSAND_RECEIVE(v16accfloat)
IRONSAND_RECEIVE(v32accfloat)
#undef IRONSAND_RECEIVE
// NOLINTEND(bugprone-macro-parentheses)

inline int get_ss_int() { return aie::detail::get_stream<int>(); }
inline int get_ss() { return get_ss_int(); }
inline unsigned get_ss_uint() { return aie::detail::get_stream<unsigned>(); }
inline float get_ss_float() { return aie::detail::get_stream<float>(); }

/// Locks 48 to 63 are the tile's own.
inline void acquire_greater_equal(unsigned lock, int amount) {
  ironsand_ports()->acquire_lock(lock, amount);
}
inline void release(unsigned lock, int amount) { ironsand_ports()->release_lock(lock, amount); }
