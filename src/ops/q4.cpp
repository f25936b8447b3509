#include "ops/q4.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/allocate.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

using builtin::Q4Block;

/// One number for each output of a block. Loops over these vectorise.
using PerOutput = std::array<float, q4_side>;

constexpr float highest_code = 15;
/// Beyond this, the distance between two weights could overflow.
constexpr float largest_weight = 1e30F;

struct Levels {
  /// Rounds both as they will be stored, so that the codes suit what the kernels see.
  void set(std::size_t output, float new_scale, float new_least) {
    scale[output] = bf16(new_scale);
    least[output] = bf16(new_least);
    inverse[output] = scale[output] > 1 / largest_weight ? 1 / scale[output] : 0;
  }
  int code_of(std::size_t output, float weight) const {
    const float steps = (weight - least[output]) * inverse[output] + 0.5F;
    return static_cast<int>(std::min(std::max(steps, 0.0F), highest_code));
  }

  PerOutput scale, least, inverse;
};

/// Moves the levels to the line that fits the weights best, given the codes that they have now.
void refit(std::span<const PerOutput> weights, Levels& levels) {
  PerOutput codes{}, squares{}, values{}, products{};
  for (const PerOutput& input : weights) {
    for (std::size_t i = 0; i < q4_side; ++i) {
      const auto code = static_cast<float>(levels.code_of(i, input[i]));
      const float above = input[i] - levels.least[i];
      codes[i] += code;
      squares[i] += code * code;
      values[i] += above;
      products[i] += code * above;
    }
  }
  const auto count = static_cast<float>(weights.size());
  for (std::size_t i = 0; i < q4_side; ++i) {
    const float spread = count * squares[i] - codes[i] * codes[i];
    if (spread == 0) continue;
    const float scale = (count * products[i] - codes[i] * values[i]) / spread;
    levels.set(i, scale, levels.least[i] + (values[i] - scale * codes[i]) / count);
  }
}

/// `weights` has at most 32 inputs.
Q4Block block_of(std::span<const PerOutput> weights) {
  PerOutput low = weights[0], high = weights[0];
  for (const PerOutput& input : weights) {
    for (std::size_t i = 0; i < q4_side; ++i) {
      low[i] = std::min(low[i], input[i]);
      high[i] = std::max(high[i], input[i]);
    }
  }
  Levels levels{};
  for (std::size_t i = 0; i < q4_side; ++i)
    levels.set(i, (high[i] - low[i]) / highest_code, low[i]);
  for (int round = 0; round < 2; ++round) refit(weights, levels);

  Q4Block block{};
  for (std::size_t i = 0; i < q4_side; ++i) {
    block.scale[i] = bf16(levels.scale[i]);
    block.least[i] = bf16(levels.least[i]);
  }
  for (std::size_t k = 0; k < weights.size(); ++k) {
    for (std::size_t i = 0; i < q4_side; ++i) {
      const auto code = static_cast<std::uint32_t>(levels.code_of(i, weights[k][i]));
      block.words[k / Q4Block::codes_per_word][i] |= code << 4 * (k % Q4Block::codes_per_word);
    }
  }
  return block;
}

Type type_of_blocks(std::int64_t rows, std::int64_t columns) {
  return {DType::u8,
          {ceil_div(rows, q4_side), ceil_div(columns, q4_side), builtin::q4_block_bytes}};
}

template <class T>
void quantize_from(const Tensor& matrix, Q4Block* next, Location where) {
  const std::int64_t rows = matrix.shape()[0], columns = matrix.shape()[1];
  const T* values = matrix.values<const T>().data();
  for (std::int64_t top = 0; top < rows; top += q4_side) {
    OperatorDefinition::check_interrupt();
    for (std::int64_t left = 0; left < columns; left += q4_side) {
      const std::int64_t width = std::min(q4_side, columns - left);
      std::array<PerOutput, q4_side> weights{};
      for (std::int64_t row = top; row < std::min(top + q4_side, rows); ++row) {
        for (std::int64_t k = 0; k < width; ++k) {
          const float weight = weights[k][row - top] = values[row * columns + left + k];
          if (std::abs(weight) <= largest_weight) continue;
          reject(where, "the weight at ({}, {}) is {}, which cannot be quantised", row, left + k,
                 weight);
        }
      }
      *next++ = block_of(std::span(weights).first(width));
    }
  }
}

}  // namespace

Tensor quantize_q4(const Tensor& matrix, Location where) {
  if (!matrix || matrix.shape().size() != 2 || !is_float(matrix.dtype()) ||
      matrix.elements() == 0) {
    reject<TypeError>(where, "only a matrix of floats can be quantised, not {}",
                      matrix ? matrix.type().text() : "an empty tensor");
  }
  Tensor blocks = Tensor::zeros(type_of_blocks(matrix.shape()[0], matrix.shape()[1]));
  auto* first = reinterpret_cast<Q4Block*>(blocks.data());
  if (matrix.dtype() == DType::bf16) {
    quantize_from<bf16>(matrix, first, where);
  } else {
    quantize_from<float>(matrix.cast(DType::f32), first, where);
  }
  return blocks;
}

Tensor dequantize_q4(const Tensor& blocks, std::int64_t rows, std::int64_t columns,
                     Location where) {
  if (rows < 1 || columns < 1 || !blocks || blocks.type() != type_of_blocks(rows, columns)) {
    reject<TypeError>(where, "{} is not the blocks of a matrix of {} by {}",
                      blocks ? blocks.type().text() : "an empty tensor", rows, columns);
  }
  Tensor matrix = Tensor::zeros(array_of<float>(rows, columns));
  float* next = matrix.values<float>().data();
  for (std::int64_t row = 0; row < rows; ++row) {
    const Q4Block* band =
        reinterpret_cast<const Q4Block*>(blocks.data()) + row / q4_side * blocks.shape()[1];
    const auto output = static_cast<int>(row % q4_side);
    for (std::int64_t column = 0; column < columns; ++column) {
      const Q4Block& block = band[column / q4_side];
      const int code = block.code(output, static_cast<int>(column % q4_side));
      *next++ = float{block.least[output]} + float{block.scale[output]} * static_cast<float>(code);
    }
  }
  return matrix;
}

void Q4Grid::cover(const OperatorDefinition& op, std::int64_t outputs, std::int64_t inputs) {
  const Shape wanted = type_of_blocks(outputs, inputs).shape;
  rows.default_to(wanted[0]);
  columns.default_to(wanted[1]);
  if (rows != wanted[0] || columns != wanted[1]) {
    op.refuse(fmt::format("{} outputs by {} inputs take {} by {} blocks, not {} by {}", outputs,
                          inputs, wanted[0], wanted[1], *rows, *columns));
  }
}

}  // namespace ironsand
