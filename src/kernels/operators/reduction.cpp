// The kernels of Sum, Mean and Max. A row passes in blocks, and `partial` carries its state from
// one to the next. It starts as zeros.

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"

namespace ironsand::builtin {
namespace {

constexpr std::int64_t partial_sums = 16;

/// The first `count` elements of a block, where `count` may lie beyond either end.
Read<bf16> used_part(Read<bf16> x, std::int64_t count) {
  return x.first(std::clamp<std::int64_t>(count, 0, std::ssize(x)));
}

Cycles add_block(Read<bf16> x, Updated<float> partial, std::int64_t count) {
  if (std::ssize(partial) != partial_sums) return {};
  x = used_part(x, count);
  std::array<float, partial_sums> sums{};
  std::ranges::copy(partial, sums.begin());
  std::size_t i = 0;
  for (; i + partial_sums <= x.size(); i += partial_sums) {
    for (std::size_t lane = 0; lane < partial_sums; ++lane) sums[lane] += x[i + lane];
  }
  for (; i < x.size(); ++i) sums[i % partial_sums] += x[i];
  std::ranges::copy(sums, partial.begin());
  return std::ssize(x) / elements_per_cycle + 1;
}

Cycles store_sum(Read<float> partial, Written<bf16> y, std::int64_t row, std::int64_t divisor) {
  if (std::ssize(partial) != partial_sums || row < 0 || row >= std::ssize(y)) return {};
  std::array<float, partial_sums> sums{};
  std::ranges::copy(partial, sums.begin());
  for (std::size_t half = partial_sums / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  const float result = sums[0] / static_cast<float>(divisor);
  y[row] = std::isnan(result) ? bf16::from_bits(0x7fc0) : bf16(result);
  return 1;
}

// A maximum compares integers that are ordered as the numbers are, with NaN above them all. So it
// keeps a NaN, and does not depend on the order. `partial[0]` is how far it is above -infinity's.
constexpr int infinity_rank = 0x7f80, nan_rank = 0x7fc0, lowest_rank = -1 - infinity_rank;

Cycles max_block(Read<bf16> x, Updated<float> partial, std::int64_t count) {
  if (partial.empty()) return {};
  x = used_part(x, count);
  int greatest = lowest_rank + static_cast<int>(partial[0]);
  for (const bf16 value : x) {
    const int size = value.bits & 0x7fff;
    const int rank = size > infinity_rank ? nan_rank : size == value.bits ? size : -1 - size;
    greatest = std::max(greatest, rank);
  }
  partial[0] = static_cast<float>(greatest - lowest_rank);
  return std::ssize(x) / elements_per_cycle + 1;
}

Cycles store_max(Read<float> partial, Written<bf16> y, std::int64_t row) {
  if (partial.empty() || row < 0 || row >= std::ssize(y)) return {};
  const int rank = lowest_rank + static_cast<int>(partial[0]);
  y[row] = bf16::from_bits(static_cast<std::uint16_t>(rank < 0 ? 0x8000 | (-1 - rank) : rank));
  return 1;
}

}  // namespace

void add_reduction_kernels(Registry& registry) {
  registry.add("op_add_block", host_code(add_block), counted_steps({4, 2}),
               Twin{"reduction", "add_block"});
  registry.add("op_store_sum", host_code(store_sum), counted_steps({150, 150}),
               Twin{"reduction", "store_sum"});
  registry.add("op_max_block", host_code(max_block), counted_steps({4, 2}),
               Twin{"reduction", "max_block"});
  registry.add("op_store_max", host_code(store_max), counted_steps({30, 30}),
               Twin{"reduction", "store_max"});
}

}  // namespace ironsand::builtin
