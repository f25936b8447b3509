// The kernels that only move or unpack data: those of Dequant, Decode and Transpose, and a copy.

#include <algorithm>
#include <array>
#include <cstring>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"

namespace ironsand::builtin {
namespace {

/// `x` is the 4-bit values, and then a scale for each group.
Cycles dequantize(Read<std::uint8_t> x, Written<bf16> y, std::int64_t group) {
  const std::int64_t count = std::ssize(y);
  if (group < 2 || group % 2 != 0 || count % group != 0 ||
      std::ssize(x) < count / 2 + count / group * 2) {
    return {};
  }
  for (std::int64_t first = 0; first < count; first += group) {
    bf16 scale;
    std::memcpy(&scale, &x[count / 2 + first / group * 2], sizeof scale);
    std::array<bf16, 16> levels;
    for (int level = 0; level < 16; ++level)
      levels[level] = bf16(static_cast<float>(level) * scale);
    for (std::int64_t i = first; i < first + group; i += 2) {
      y[i] = levels[x[i / 2] & 15];
      y[i + 1] = levels[x[i / 2] >> 4];
    }
  }
  return count / elements_per_cycle;
}

Cycles transpose_tile(Read<bf16> x, Written<bf16> y, std::int64_t rows) {
  if (rows < 1 || x.size() != y.size()) return {};
  const std::int64_t columns = std::ssize(x) / rows;
  for (std::int64_t column = 0; column < columns; ++column) {
    for (std::int64_t row = 0; row < rows; ++row)
      y[column * rows + row] = x[row * columns + column];
  }
  return 2 * std::ssize(x) / elements_per_cycle;
}

/// From and to these byte offsets, until either array ends.
Cycles copy_bytes(Read<std::byte> from, Written<std::byte> to, std::int64_t from_offset,
                  std::int64_t to_offset) {
  if (!all_hold(from_offset, from) || !all_hold(to_offset, to)) return {};
  from = from.subspan(from_offset);
  to = to.subspan(to_offset);
  const std::int64_t count = std::min(std::ssize(from), std::ssize(to));
  std::memmove(to.data(), from.data(), count);
  return count / (2 * elements_per_cycle);
}

constexpr std::int64_t coded_run = 64;

/// The arrays are local and of a fixed length, so that compilers turn the loops into vectors.
void decode_run(const std::uint8_t* lows, const std::uint8_t* pairs, std::uint8_t positive,
                std::uint8_t negative, bf16* to) {
  std::uint8_t codes[coded_run];
  std::uint16_t bits[coded_run];
  for (std::int64_t i = 0; i < coded_run / 2; ++i) {
    codes[2 * i] = pairs[i] & 15;
    codes[2 * i + 1] = pairs[i] >> 4;
  }
  for (std::int64_t i = 0; i < coded_run; ++i) {
    const auto high =
        static_cast<std::uint8_t>((codes[i] < 8 ? positive : negative) + (codes[i] & 7));
    bits[i] = static_cast<std::uint16_t>(high << 8 | lows[i]);
  }
  std::memcpy(&to->bits, bits, sizeof bits);
}

/// Coded rows of `length` weights, as `<ironsand/core/weight_formats.hpp>` describes them.
Cycles decode_coded_rows(Read<std::uint8_t> stored, Written<bf16> weights, std::int64_t length) {
  if (length < 1 || length % coded_run != 0 || std::ssize(weights) < length) return {};
  const std::int64_t rows = std::ssize(weights) / length, size = std::ssize(stored) / rows;
  const std::int64_t header = round_up(length * 3 / 2, coded_run);
  if (size < header + coded_run) return {};
  std::int64_t exceptions = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::uint8_t *from = &stored[row * size], *tail = from + header;
    bf16* to = &weights[row * length];
    for (std::int64_t i = 0; i < length; i += coded_run) {
      decode_run(from + i, from + length + i / 2, tail[0], tail[1], to + i);
    }
    for (std::int64_t at = 4; at <= 4 * tail[2]; at += 4, ++exceptions) {
      const std::int64_t column = header + at < size ? tail[at] | tail[at + 1] << 8 : length;
      if (column >= length) {
        fail(Kind::out_of_bounds, Location::unknown(),
             "its input is not coded rows: an exception lies outside its row");
      }
      to[column] = bf16::from_bits(static_cast<std::uint16_t>(tail[at + 2] << 8 | from[column]));
    }
  }
  return std::ssize(weights) / elements_per_cycle + 8 * (rows + exceptions);
}

}  // namespace

void add_rearranging_kernels(Registry& registry) {
  registry.add("op_dequantize", host_code(dequantize), counted_steps({6, 3}),
               Twin{"elementwise", "dequantize"});
  registry.add("op_copy", host_code(copy_bytes), counted_steps({1, 1}), Twin{"bytes", "copy"});
  // No measurement is public. The twin takes about six operations for 64 bytes of weights.
  registry.add("op_decode_rows", host_code(decode_coded_rows), counted_steps({3, 1.5}),
               Twin{"bytes", "decode_rows"});
  registry.add("op_transpose_tile", host_code(transpose_tile), counted_steps({1, 1}),
               Twin{"elementwise", "transpose"});
}

}  // namespace ironsand::builtin
