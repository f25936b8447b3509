#pragma once

/// @file
/// The intrinsics that reach out of the core, to its cascade, its streams and locks. Each call
/// waits until it can finish.
///
/// The cascade is the direct connection from a core to a neighbour, and carries 512 bits at a time.
/// Its `get_scd_*` functions give zeros and take nothing if `is_enabled` is false.

#include "native_types.hpp"

/// Returns the running core's connections, and stops the kernel if it has none. This is for
/// Ironsand's own use. It must stay out of line, because its symbol shows that a kernel can block.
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

/// Sends a register down the cascade, unless `is_enabled` is false. Its size must be a multiple of
/// 512 bits.
template <aie::detail::Register R>
void put_mcd(R value, bool is_enabled = true) {
  static_assert(sizeof value % ironsand::cascade_word_bytes == 0, "a cascade word is 512 bits");
  for (unsigned at = 0; is_enabled && at < sizeof value; at += ironsand::cascade_word_bytes) {
    ironsand_ports()->put_cascade(reinterpret_cast<const char*>(&value) + at);
  }
}

/// Writes a number of up to 32 bits, or a vector, to the core's outgoing stream as 32-bit words.
/// The flag for the end of a packet is ignored.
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
/// `get_scd_v64int8` receives 64 int8 from the cascade, and `get_ss_v64int8` from the stream.
IRONSAND_RECEIVE(v64int8)
/// `get_scd_v64uint8` receives 64 uint8 from the cascade, and `get_ss_v64uint8` from the stream.
IRONSAND_RECEIVE(v64uint8)
/// `get_scd_v32int16` receives 32 int16 from the cascade, and `get_ss_v32int16` from the stream.
IRONSAND_RECEIVE(v32int16)
/// `get_scd_v32uint16` receives 32 uint16 from the cascade, and `get_ss_v32uint16` from the stream.
IRONSAND_RECEIVE(v32uint16)
/// `get_scd_v32bfloat16` receives 32 bfloat16 from the cascade, and `get_ss_v32bfloat16` from the
/// stream.
IRONSAND_RECEIVE(v32bfloat16)
/// `get_scd_v16int32` receives 16 int32 from the cascade, and `get_ss_v16int32` from the stream.
IRONSAND_RECEIVE(v16int32)
/// `get_scd_v32int32` receives 32 int32 from the cascade, and `get_ss_v32int32` from the stream.
IRONSAND_RECEIVE(v32int32)
/// `get_scd_v16uint32` receives 16 uint32 from the cascade, and `get_ss_v16uint32` from the stream.
IRONSAND_RECEIVE(v16uint32)
/// `get_scd_v16float` receives 16 floats from the cascade, and `get_ss_v16float` from the stream.
IRONSAND_RECEIVE(v16float)
/// `get_scd_v16acc32` receives 16 sums from the cascade, and `get_ss_v16acc32` from the stream.
IRONSAND_RECEIVE(v16acc32)
/// `get_scd_v32acc32` receives 32 sums from the cascade, and `get_ss_v32acc32` from the stream.
IRONSAND_RECEIVE(v32acc32)
/// `get_scd_v8acc64` receives 8 sums from the cascade, and `get_ss_v8acc64` from the stream.
IRONSAND_RECEIVE(v8acc64)
/// `get_scd_v16acc64` receives 16 sums from the cascade, and `get_ss_v16acc64` from the stream.
IRONSAND_RECEIVE(v16acc64)
/// `get_scd_v16accfloat` receives 16 sums from the cascade, and `get_ss_v16accfloat` from the
/// stream.
IRONSAND_RECEIVE(v16accfloat)
/// `get_scd_v32accfloat` receives 32 sums from the cascade, and `get_ss_v32accfloat` from the
/// stream.
IRONSAND_RECEIVE(v32accfloat)
#undef IRONSAND_RECEIVE
// NOLINTEND(bugprone-macro-parentheses)

/// Reads the next word of the core's incoming stream as a signed integer.
inline int get_ss_int() { return aie::detail::get_stream<int>(); }
/// Another name for `get_ss_int`.
inline int get_ss() { return get_ss_int(); }
/// Reads the next word of the core's incoming stream as an unsigned integer.
inline unsigned get_ss_uint() { return aie::detail::get_stream<unsigned>(); }
/// Reads the next word of the core's incoming stream as the bits of a float.
inline float get_ss_float() { return aie::detail::get_stream<float>(); }

/// Waits until a lock holds at least `amount`, and subtracts that. Locks 48 to 63 are the tile's
/// own, and those from 0, 16 and 32 belong to the tiles to the south, west and north.
inline void acquire_greater_equal(unsigned lock, int amount) {
  ironsand_ports()->acquire_lock(lock, amount);
}
/// Adds `amount` to a lock, which is numbered as for `acquire_greater_equal`.
inline void release(unsigned lock, int amount) { ironsand_ports()->release_lock(lock, amount); }
