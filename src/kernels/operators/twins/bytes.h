#pragma once

#include "common.h"

namespace twin {

constexpr int byte_lanes = 32;

/// From and to these byte offsets, until either array ends.
inline void copy(Span<const uint8_t> from, Span<uint8_t> to, int from_offset, int to_offset) {
  from.data += from_offset;
  to.data += to_offset;
  const int count = lesser(from.size - from_offset, to.size - to_offset);
  const bool is_aligned =
      (reinterpret_cast<uintptr_t>(from.data) | reinterpret_cast<uintptr_t>(to.data)) %
          byte_lanes ==
      0;
  int i = 0;
  for (; is_aligned && i + byte_lanes <= count; i += byte_lanes)
    aie::store_v(&to[i], aie::load_v<byte_lanes>(&from[i]));
  for (; i < count; ++i) to[i] = from[i];
}

/// Coded rows of `length` weights to the bytes of their bfloat16 values.
inline void decode_rows(Span<const uint8_t> stored, Span<uint8_t> weights, int length) {
  using Bytes = aie::vector<uint8_t, byte_lanes>;
  const int rows = weights.size / (2 * length), size = stored.size / rows;
  for (int row = 0; row < rows; ++row) {
    const uint8_t *from = &stored[row * size], *tail = from + (length * 3 / 2 + 63) / 64 * 64;
    uint8_t* to = &weights[row * 2 * length];
    const Bytes positive = aie::broadcast<uint8_t, byte_lanes>(tail[0]);
    const Bytes negative = aie::broadcast<uint8_t, byte_lanes>(tail[1]);
    const auto store = [&](Bytes codes, int first) {
      const Bytes bases = aie::select(positive, negative, aie::gt(codes, uint8_t{7}));
      const Bytes highs = aie::add(bases, aie::bit_and(uint8_t{7}, codes));
      const auto [left, right] =
          aie::interleave_zip(aie::load_v<byte_lanes>(from + first), highs, 1);
      aie::store_v(to + 2 * first, left);
      aie::store_v(to + 2 * first + byte_lanes, right);
    };
    for (int i = 0; i < length; i += 2 * byte_lanes) {
      const Bytes pairs = aie::load_v<byte_lanes>(from + length + i / 2);
      const auto [left, right] = aie::interleave_zip(aie::bit_and(uint8_t{15}, pairs),
                                                     aie::logical_downshift(pairs, 4), 1);
      store(left, i);
      store(right, i + byte_lanes);
    }
    for (int at = 4; at <= 4 * tail[2]; at += 4)
      to[2 * (tail[at] | tail[at + 1] << 8) + 1] = tail[at + 2];
  }
}

}  // namespace twin
