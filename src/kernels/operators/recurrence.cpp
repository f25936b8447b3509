// The kernels of DepthwiseConv1d and SelectiveScan, which carry a state from one row to the next.
// Their inner loops have a fixed length, so that compilers turn them into vectors.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/operators/twins/precise.h"
#include "kernels/simd/processor.hpp"

namespace ironsand::builtin {
namespace {

constexpr std::int64_t recurrence_lanes = 16, filter_taps = 5;
using LaneSums = std::array<float, recurrence_lanes>;

/// Processors disagree on the NaN that they make.
bf16 stored_result(float value) {
  return std::isnan(value) ? bf16::from_bits(0x7fc0) : bf16(value);
}

/// `earlier` holds the four rows before those of `x`, the oldest first.
Cycles filter_rows(Read<bf16> x, Read<bf16> taps, Updated<bf16> earlier, Written<bf16> y) {
  const std::int64_t width = std::ssize(taps) / filter_taps;
  if (width == 0 || width % recurrence_lanes != 0 || std::ssize(x) % width != 0 ||
      y.size() != x.size() || std::ssize(earlier) != (filter_taps - 1) * width) {
    return {};
  }
  const FlushSubnormals flushing;
  for (std::int64_t row = 0; row < std::ssize(x); row += width) {
    for (std::int64_t first = 0; first < width; first += recurrence_lanes) {
      LaneSums sums{};
      for (std::int64_t tap = 0; tap < filter_taps; ++tap) {
        const bf16* values =
            tap + 1 < filter_taps ? &earlier[tap * width + first] : &x[row + first];
        const bf16* factors = &taps[tap * width + first];
        for (std::int64_t i = 0; i < recurrence_lanes; ++i)
          sums[i] += float{values[i]} * float{factors[i]};
      }
      std::ranges::transform(sums, &y[row + first], stored_result);
    }
    std::copy_n(&x[row], width, std::copy(earlier.begin() + width, earlier.end(), earlier.begin()));
  }
  return filter_taps * std::ssize(x) / elements_per_cycle;
}

/// One row's step for one row of the state. Returns the new state's product with `c`.
float advance_state(float* state, const bf16* b, const bf16* c, std::int64_t size, float decay,
                    float input) {
  LaneSums sums{};
  const auto advance = [&](std::int64_t at, std::int64_t lane) {
    const float next = state[at] * decay + float{b[at]} * input;
    sums[lane] += next * float{c[at]};
    return next;
  };
  std::int64_t first = 0;
  for (; first + recurrence_lanes <= size; first += recurrence_lanes) {
    LaneSums next;
    for (std::int64_t i = 0; i < recurrence_lanes; ++i) next[i] = advance(first + i, i);
    std::memcpy(state + first, next.data(), sizeof next);
  }
  for (std::int64_t i = 0; first + i < size; ++i) state[first + i] = advance(first + i, i);
  for (std::size_t half = recurrence_lanes / 2; half > 0; half /= 2) {
    for (std::size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  return sums[0];
}

/// What a core is sent for some rows of one head: B and C of each row, then x of each row, then
/// dt of each row for this head and a neighbour, and then the head's bias, A and D as float32.
struct ScanBlock {
  ScanBlock(Read<bf16> block, std::int64_t rows, std::int64_t width, std::int64_t size)
      : b_and_c(block.data()), x(b_and_c + rows * 2 * size), steps(x + rows * width) {
    std::memcpy(&head, steps + 2 * rows, sizeof head);
  }

  const bf16 *b_and_c, *x, *steps;
  struct {
    float bias, rate, skip;
  } head;
};

/// The first `count` rows of a block, for rows of the state that are `size` long.
Cycles scan_rows(Read<bf16> stored, Updated<float> state, Written<bf16> y, std::int64_t size,
                 std::int64_t count, std::int64_t parity) {
  if (size < 1 || std::ssize(state) < size || parity < 0 || parity > 1) return {};
  const std::int64_t width = std::ssize(state) / size, rows = std::ssize(y) / width;
  if (count < 0 || count > rows || std::ssize(stored) != rows * (2 * size + width + 2) + 6)
    return {};
  const ScanBlock block(stored, rows, width, size);
  const FlushSubnormals flushing;
  for (std::int64_t row = 0; row < count; ++row) {
    const float step = twin::precise::softplus(block.steps[2 * row + parity] + block.head.bias);
    const float decay = twin::precise::exponential(step * block.head.rate);
    const bf16* b = block.b_and_c + row * 2 * size;
    for (std::int64_t i = 0; i < width; ++i) {
      const float value = block.x[row * width + i];
      const float total = advance_state(&state[i * size], b, b + size, size, decay, step * value);
      y[row * width + i] = stored_result(total + block.head.skip * value);
    }
  }
  std::fill(y.begin() + count * width, y.end(), bf16{});
  // A core works out a row's step and decay, and each result's last sum, in scalar software.
  constexpr std::int64_t steps_per_row = 500, steps_per_result = 16;
  return count *
         (steps_per_row + width * steps_per_result + std::ssize(state) / elements_per_cycle);
}

}  // namespace

void add_recurrence_kernels(Registry& registry) {
  // No measurement of these is public. They are priced by the operations of their twins.
  registry.add("op_filter_rows", host_code(filter_rows), counted_steps({2, 1.5}),
               Twin{"recurrence", "filter_rows"});
  registry.add("op_scan_rows", host_code(scan_rows), counted_steps({16, 8}),
               Twin{"recurrence", "scan_rows"});
}

}  // namespace ironsand::builtin
