// The kernels of Dequant and Transpose.

#include <array>
#include <cstring>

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

}  // namespace

void add_rearranging_kernels(Registry& registry) {
  registry.add("op_dequantize", host_code(dequantize), counted_steps({6, 3}),
               Twin{"elementwise", "dequantize"});
  registry.add("op_transpose_tile", host_code(transpose_tile), counted_steps({1, 1}),
               Twin{"elementwise", "transpose"});
}

}  // namespace ironsand::builtin
