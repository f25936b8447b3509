#include <algorithm>
#include <numeric>
#include <span>

#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "ironsand/core/weight_formats.hpp"

namespace ironsand::coded {
namespace {

/// How many high bytes the codes reach from each base.
constexpr int window = 8;
constexpr std::int64_t alignment = 64;
/// The size of a row's header, and of each exception after it.
constexpr std::int64_t entry_bytes = 4;

std::int64_t header_offset(std::int64_t weights) { return round_up(weights * 3 / 2, alignment); }

/// The lowest base, among the 128 high bytes from `first`, whose window has the most weights.
int best_base(const std::array<int, 256>& counts, int first) {
  int best = first, most = 0;
  for (int base = first; base + window <= first + 128; ++base) {
    const int covered = std::accumulate(&counts[base], &counts[base] + window, 0);
    if (covered <= most) continue;
    best = base;
    most = covered;
  }
  return best;
}

/// Returns how many exceptions the row has. It writes no more than `capacity` of them.
std::int64_t encode_row(std::span<const std::uint16_t> weights, std::span<std::uint8_t> row,
                        std::int64_t capacity) {
  std::array<int, 256> counts = {};
  for (const std::uint16_t weight : weights) ++counts[weight >> 8];
  const std::array bases = {best_base(counts, 0), best_base(counts, 128)};
  const std::span<std::uint8_t> tail = row.subspan(header_offset(std::ssize(weights)));
  std::int64_t exceptions = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const int high = weights[i] >> 8, sign = high >> 7, step = high - bases[sign];
    row[i] = weights[i] & 0xff;
    if (step >= 0 && step < window) {
      row[weights.size() + i / 2] |= (sign * window + step) << (i % 2 * 4);
    } else if (++exceptions <= capacity) {
      const std::span<std::uint8_t> entry = tail.subspan(exceptions * entry_bytes);
      entry[0] = i & 0xff;
      entry[1] = static_cast<std::uint8_t>(i >> 8);
      entry[2] = static_cast<std::uint8_t>(high);
    }
  }
  tail[0] = static_cast<std::uint8_t>(bases[0]);
  tail[1] = static_cast<std::uint8_t>(bases[1]);
  tail[2] = static_cast<std::uint8_t>(exceptions);
  return exceptions;
}

/// Returns false if the exceptions run past the row, or name a weight that it does not have.
bool decode_row(std::span<const std::uint8_t> row, std::span<std::uint16_t> weights) {
  const std::span<const std::uint8_t> tail = row.subspan(header_offset(std::ssize(weights)));
  const auto set = [&](std::size_t i, int high) {
    weights[i] = static_cast<std::uint16_t>(high << 8 | row[i]);
  };
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const int code = row[weights.size() + i / 2] >> (i % 2 * 4) & 0xf;
    set(i, tail[code / window] + code % window);
  }
  if ((tail[2] + 1) * entry_bytes > std::ssize(tail)) return false;
  for (int exception = 1; exception <= tail[2]; ++exception) {
    const std::span<const std::uint8_t> entry = tail.subspan(exception * entry_bytes);
    const std::size_t index = entry[0] | entry[1] << 8;
    if (index >= weights.size()) return false;
    set(index, entry[2]);
  }
  return true;
}

void require_rows(const Tensor& tensor, DType dtype, Location where) {
  if (tensor.dtype() != dtype || tensor.shape().size() < 2) {
    reject(where, "this needs rows of {}, in at least 2 dimensions, not {}", name_of(dtype),
           tensor.type().text());
  }
}

Tensor rows_like(const Tensor& tensor, DType dtype, std::int64_t row_length) {
  Shape shape = tensor.shape();
  shape.back() = row_length;
  return Tensor::zeros({dtype, shape});
}

std::span<std::uint16_t> bits_of(const Tensor& weights) {
  return {reinterpret_cast<std::uint16_t*>(weights.data()),
          static_cast<std::size_t>(weights.elements())};
}

}  // namespace

std::int64_t row_bytes(std::int64_t weights, std::int64_t capacity, Location where) {
  if (weights < 1 || weights % alignment != 0 || weights > 1 << 16) {
    reject(where, "a coded row has a multiple of {} weights, up to 65536, not {}", alignment,
           weights);
  }
  if (capacity < 0 || capacity > 255) {
    reject(where, "a coded row has a capacity of 0 to 255 exceptions, not {}", capacity);
  }
  return header_offset(weights) + round_up((capacity + 1) * entry_bytes, alignment);
}

Tensor encode_rows(const Tensor& weights, std::int64_t capacity, Location where) {
  require_rows(weights, DType::bf16, where);
  const std::int64_t length = weights.shape().back(), bytes = row_bytes(length, capacity, where);
  Tensor rows = rows_like(weights, DType::u8, bytes);
  for (std::int64_t row = 0; row < weights.elements() / length; ++row) {
    const std::int64_t exceptions =
        encode_row(bits_of(weights).subspan(row * length, length),
                   rows.values<std::uint8_t>().subspan(row * bytes, bytes), capacity);
    if (exceptions > capacity) {
      reject(where, "row {} holds {} exceptions, and the capacity is {}", row, exceptions,
             capacity);
    }
  }
  return rows;
}

Tensor decode_rows(const Tensor& rows, std::int64_t weights, Location where) {
  require_rows(rows, DType::u8, where);
  const std::int64_t bytes = rows.shape().back(), least = row_bytes(weights, 0, where);
  if (bytes < least) {
    reject(where, "a coded row of {} weights has at least {} bytes, not {}", weights, least, bytes);
  }
  Tensor result = rows_like(rows, DType::bf16, weights);
  for (std::int64_t row = 0; row < rows.elements() / bytes; ++row) {
    if (!decode_row(rows.values<const std::uint8_t>().subspan(row * bytes, bytes),
                    bits_of(result).subspan(row * weights, weights))) {
      reject(where, "row {} is no coded row of {} weights: its exceptions lie outside it", row,
             weights);
    }
  }
  return result;
}

}  // namespace ironsand::coded
