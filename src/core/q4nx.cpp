#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/fail.hpp"
#include "ironsand/core/weight_formats.hpp"

namespace ironsand::q4nx {
namespace {

constexpr std::int64_t groups = block_inputs / group_inputs, run_outputs = 16;

struct Block {
  bf16 scales[groups][block_outputs], minima[groups][block_outputs];
  std::uint8_t codes[block_outputs / run_outputs][block_inputs][run_outputs / 2];

  std::uint8_t& pair_at(std::int64_t n, std::int64_t k) {
    return codes[n / run_outputs][k][n % run_outputs / 2];
  }
};
static_assert(sizeof(Block) == block_bytes);

/// Calls `visit` with each block's index, and where its first weight lies in the matrix.
template <class Visit>
void for_each_block(std::int64_t outputs, std::int64_t inputs, const Visit& visit) {
  std::int64_t index = 0;
  for (std::int64_t n = 0; n < outputs; n += block_outputs) {
    for (std::int64_t k = 0; k < inputs; k += block_inputs) visit(index++, n * inputs + k);
  }
}

}  // namespace

Tensor encode(const Tensor& weights, Location where) {
  const Shape& shape = weights.shape();
  if (shape.size() != 2 || shape[0] % block_outputs != 0 || shape[1] % block_inputs != 0) {
    reject(where,
           "q4nx takes a matrix of a multiple of {} outputs by a multiple of {} inputs, not {}",
           block_outputs, block_inputs, weights.type().text());
  }
  const Tensor wide = weights.cast(DType::f32);
  const std::span<const float> all = wide.values<const float>();
  if (!std::ranges::all_of(all, [](float x) { return std::abs(x) < 1e38F; })) {
    reject(where, "q4nx holds only finite weights, below 1e38");
  }
  Tensor stored =
      Tensor::zeros({DType::u8, {shape[0] / block_outputs, shape[1] / block_inputs, block_bytes}});
  for_each_block(shape[0], shape[1], [&](std::int64_t index, std::int64_t first) {
    Block block{};
    for (std::int64_t n = 0; n < block_outputs; ++n) {
      for (std::int64_t group = 0; group < groups; ++group) {
        const auto values = all.subspan(first + n * shape[1] + group * group_inputs, group_inputs);
        const auto [low, high] = std::ranges::minmax(values);
        const float least = block.minima[group][n] = bf16(low);
        const float scale = block.scales[group][n] = bf16(std::max(high - least, 0.0F) / 15);
        for (std::int64_t i = 0; scale > 0 && i < group_inputs; ++i) {
          const auto code =
              static_cast<int>(std::clamp(std::round((values[i] - least) / scale), 0.0F, 15.0F));
          block.pair_at(n, group * group_inputs + i) |=
              static_cast<std::uint8_t>(code << n % 2 * 4);
        }
      }
    }
    std::memcpy(stored.data() + index * block_bytes, &block, block_bytes);
  });
  return stored;
}

Tensor decode(const Tensor& blocks, Location where) {
  const Shape& grid = blocks.shape();
  if (blocks.dtype() != DType::u8 || grid.size() != 3 || grid[2] != block_bytes) {
    reject(where, "q4nx blocks are uint8 of (outputs / {}, inputs / {}, {}), not {}", block_outputs,
           block_inputs, block_bytes, blocks.type().text());
  }
  const std::int64_t outputs = grid[0] * block_outputs, inputs = grid[1] * block_inputs;
  Tensor weights = Tensor::zeros(array_of<float>(outputs, inputs));
  const std::span<float> all = weights.values<float>();
  for_each_block(outputs, inputs, [&](std::int64_t index, std::int64_t first) {
    Block block{};
    std::memcpy(static_cast<void*>(&block), blocks.data() + index * block_bytes, block_bytes);
    for (std::int64_t n = 0; n < block_outputs; ++n) {
      for (std::int64_t k = 0; k < block_inputs; ++k) {
        const auto code = static_cast<float>(block.pair_at(n, k) >> n % 2 * 4 & 15);
        all[first + n * inputs + k] =
            block.minima[k / group_inputs][n] + block.scales[k / group_inputs][n] * code;
      }
    }
  });
  return weights;
}

}  // namespace ironsand::q4nx
