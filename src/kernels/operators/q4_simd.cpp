// The kernels that read 4-bit weights: those of Q4GEMV and Q4GEMM.

#include "core/prefetch.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/operators/q4_block.hpp"
#include "kernels/simd/processor.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/operators/q4_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/operators/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

constexpr int side = Q4Block::side, codes_per_word = Q4Block::codes_per_word;
/// The outputs that are worked on together. Four vectors hide the latency of a multiply-add.
constexpr int vectors = std::min<int>(side / lanes, 4);

HWY_INLINE Floats code_at(const std::uint32_t* words, int place) {
  const Words codes = hn::ShiftRightSame(hn::LoadU(WordTag(), words), 4 * place);
  return hn::ConvertTo(FloatTag(), hn::BitCast(IntTag(), hn::And(codes, splat_word(15))));
}

/// A block's scale and least weight are applied once, to the sum over its 32 inputs.
HWY_NOINLINE void add_blocks(const Q4Block* blocks, std::int64_t count, const bf16* x,
                             float* sums) {
  for (const Q4Block* block = blocks; block != blocks + count; ++block, x += side) {
    HWY_ALIGN float inputs[side];
    const Floats total = splat(sum_over(side, [&](std::int64_t i) HWY_ATTR {
      const Floats values = widen(x + i);
      hn::Store(values, FloatTag(), inputs + i);
      return values;
    }));
    for (int first = 0; first < side; first += vectors * lanes) {
      prefetch_ahead(block->scale);
      prefetch_ahead(block->least);
      Floats parts[vectors];
      IRONSAND_UNROLLED for (Floats& part : parts) part = splat(0);
      const float* input = inputs;
      for (const auto& words : block->words) {
        prefetch_ahead(words);
        prefetch_ahead(words + side / 2);
        IRONSAND_UNROLLED for (int place = 0; place < codes_per_word; ++place) {
          const Floats factor = splat(*input++);
          IRONSAND_UNROLLED for (int i = 0; i < vectors; ++i) parts[i] =
              flushed_fused(code_at(words + first + i * lanes, place), factor, parts[i]);
        }
      }
      IRONSAND_UNROLLED for (int i = 0; i < vectors; ++i) {
        const std::int64_t at = first + i * lanes;
        const Floats term = hn::Add(hn::Mul(widen(block->scale + at), parts[i]),
                                    hn::Mul(widen(block->least + at), total));
        hn::StoreU(hn::Add(hn::LoadU(FloatTag(), sums + at), term), FloatTag(), sums + at);
      }
    }
  }
}

/// Adds the products of the blocks of `a` with `b`, from its element `first`. At the end of `b`,
/// it moves the sums to `c`, from its element `row`, and clears them.
Cycles q4_matrix_vector(Read<std::uint8_t> a, Read<bf16> b, Updated<float> sums, Written<bf16> c,
                        std::int64_t first, std::int64_t row) {
  const std::int64_t count = std::ssize(a) / q4_block_bytes, end = first + count * side;
  if (first < 0 || row < 0 || end > std::ssize(b) || std::ssize(sums) != side ||
      row + side > std::ssize(c))
    return {};
  {
    const FlushSubnormals flushing;
    add_blocks(reinterpret_cast<const Q4Block*>(a.data()), count, &b[first], sums.data());
  }
  if (end == std::ssize(b)) {
    const Narrow narrow(Rounding::conv_even);
    for (int i = 0; i < side; i += lanes) {
      store_bf16(narrow(hn::LoadU(FloatTag(), &sums[i])), &c[row + i]);
      hn::StoreU(splat(0), FloatTag(), &sums[i]);
    }
  }
  return count * side * side / (2 * elements_per_cycle);
}

/// `y` gets a row of `outputs` weights for each input, rounded.
Cycles q4_expand(Read<std::uint8_t> x, Written<bf16> y, std::int64_t outputs) {
  const std::int64_t count = std::ssize(x) / q4_block_bytes;
  if (outputs < 1 || outputs % side != 0 || count % (outputs / side) != 0 ||
      count * side * side != std::ssize(y))
    return {};
  const Narrow narrow(Rounding::conv_even);
  const auto* block = reinterpret_cast<const Q4Block*>(x.data());
  for (std::int64_t left = 0; left < outputs; left += side) {
    for (std::int64_t top = 0; top < std::ssize(y); top += side * outputs, ++block) {
      for (int i = 0; i < side; i += lanes) {
        const Floats scale = widen(block->scale + i), least = widen(block->least + i);
        bf16* to = &y[top + left + i];
        for (const auto& words : block->words) {
          IRONSAND_UNROLLED for (int place = 0; place < codes_per_word; ++place, to += outputs)
              store_bf16(narrow(fused(code_at(words + i, place), scale, least)), to);
        }
      }
    }
  }
  return std::ssize(y) / elements_per_cycle;
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(q4_matrix_vector);
HWY_EXPORT(q4_expand);

}  // namespace

// No measurement of such kernels is public. Each code is taken to cost one step to unpack.
void add_q4_kernels(Registry& registry) {
  registry.add("op_q4_matrix_vector", IRONSAND_SIMD_CODE(q4_matrix_vector), counted_steps({4, 2}),
               Twin{"q4", "q4_matrix_vector"});
  registry.add("op_q4_expand", IRONSAND_SIMD_CODE(q4_expand), counted_steps({2, 1}),
               Twin{"q4", "q4_expand"});
}

}  // namespace ironsand::builtin
#endif
