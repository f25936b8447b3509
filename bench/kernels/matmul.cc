// c += a * b for 64 x 64 matrices, each a row-major grid of row-major blocks.

#include <aie_api/aie.hpp>

using Block = aie::mmul<BLOCK_ROWS, BLOCK_INNER, BLOCK_COLUMNS, bfloat16>;
constexpr unsigned rows = 64 / BLOCK_ROWS, inner = 64 / BLOCK_INNER, columns = 64 / BLOCK_COLUMNS;

extern "C" void matmul_64(const bfloat16* a, const bfloat16* b, float* c) {
  const auto lefts = aie::cbegin_vector<Block::size_A>(a);
  const auto rights = aie::cbegin_vector<Block::size_B>(b);
  const auto sums = aie::begin_vector<Block::size_C>(c);
  for (unsigned i = 0; i < rows; i += 2) {
    for (unsigned j = 0; j < columns; ++j) {
      Block upper(sums[i * columns + j]);
      Block lower(sums[(i + 1) * columns + j]);
      for (unsigned k = 0; k < inner; ++k) {
        const auto right = rights[k * columns + j];
        upper.mac(lefts[i * inner + k], right);
        lower.mac(lefts[(i + 1) * inner + k], right);
      }
      sums[i * columns + j] = upper.to_vector<float>();
      sums[(i + 1) * columns + j] = lower.to_vector<float>();
    }
  }
}
