// The kernels of Softmax and MHA.

#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/operators/running_softmax.hpp"
#include "kernels/simd/gemm.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/operators/softmax_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/operators/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

constexpr float masked = -std::numeric_limits<float>::infinity();
constexpr float log2_e = std::numbers::log2e_v<float>;

/// `exp(x - greatest)` for a `rate` of `log2_e`, within 4e-6 of its size. It cannot overflow, which
/// saves a third of the work of `exp2_of`.
HWY_INLINE Floats decayed(Floats x, float greatest, float rate) {
  const Floats exponent = hn::Mul(hn::Sub(x, splat(greatest)), splat(rate));
  // Adding 1.5 * 2^23 + 127 leaves the exponent field of the nearest power of two in the low bits.
  const Floats shifter = splat(12583039.0F), shifted = hn::Add(exponent, shifter);
  const Floats fraction = hn::Sub(exponent, hn::Sub(shifted, shifter));
  Floats power = splat(9.6004643e-03F);
  IRONSAND_UNROLLED for (const float term :
                         {5.5917311e-02F, 2.4023719e-01F, 6.9312197e-01F, 1.0F}) {
    power = fused(power, fraction, splat(term));
  }
  return hn::IfThenZeroElse(hn::Lt(exponent, splat(-125)),
                            hn::Mul(power, from_bits(hn::ShiftLeft<23>(bits_of(shifted)))));
}

/// Takes in a block's greatest value. Returns what earlier exponentials must be multiplied by.
HWY_INLINE float raise_to(RunningSoftmax& row, float value, float rate) {
  if (row.total != 0 && value <= row.greatest) return 1;
  const float factor = row.total == 0 ? 1 : hn::GetLane(decayed(splat(row.greatest), value, rate));
  row = {value, row.total * factor};
  return factor;
}

/// Stores the exponentials of the first `count` values, then zeros up to a whole sum, and returns
/// their sum.
HWY_INLINE float exponentiate(const bf16* x, std::int64_t count, float greatest, float* out) {
  return sum_over(count, [=](std::int64_t i) HWY_ATTR {
    Floats value = decayed(widen(x + i), greatest, log2_e);
    if (i + lanes > count) {
      value =
          hn::IfThenElseZero(hn::FirstN(FloatTag(), std::max<std::int64_t>(count - i, 0)), value);
    }
    hn::StoreU(value, FloatTag(), out + i);
    return value;
  });
}

/// The first `count` values times `factor`, and zeros after them.
HWY_INLINE void store_scaled(const float* values, std::int64_t count, float factor,
                             Written<bf16> y) {
  const Narrow narrow(Rounding::conv_even);
  for (std::int64_t i = 0; i < count; i += lanes) {
    store_bf16(narrow(hn::Mul(hn::LoadU(FloatTag(), values + i), splat(factor))), &y[i]);
  }
  std::fill(y.begin() + count, y.end(), bf16{});
}

bool holds_rows(std::size_t elements, std::size_t row, std::int64_t count) {
  return row > 0 && row % sum_lanes == 0 && elements % row == 0 && count >= 0 &&
         std::cmp_less_equal(count, row);
}

/// Over the first `count` of each row, which is as long as `scratch`.
HWY_FLATTEN Cycles softmax_rows(Read<bf16> x, Written<bf16> y, Written<float> scratch,
                                std::int64_t count) {
  if (y.size() != x.size() || !holds_rows(x.size(), scratch.size(), count)) return {};
  for (std::size_t start = 0; start < x.size(); start += scratch.size()) {
    const float greatest = greatest_bf16(&x[start], count, masked);
    const float total = exponentiate(&x[start], count, greatest, scratch.data());
    store_scaled(scratch.data(), count, 1 / total, y.subspan(start, scratch.size()));
  }
  return 4 * std::ssize(x) / elements_per_cycle;
}

/// The first pass over a row that comes in blocks.
HWY_FLATTEN Cycles softmax_scan(Read<bf16> x, Updated<RunningSoftmax> row, Written<float> scratch,
                                std::int64_t count) {
  if (row.empty() || !holds_rows(x.size(), scratch.size(), count)) return {};
  // A finite floor keeps a block that is all masked from making a NaN.
  raise_to(row[0], greatest_bf16(x.data(), count, std::numeric_limits<float>::lowest()), log2_e);
  row[0].total += exponentiate(x.data(), count, row[0].greatest, scratch.data());
  return 3 * count / elements_per_cycle;
}

/// The second pass.
HWY_FLATTEN Cycles softmax_block(Read<bf16> x, Read<RunningSoftmax> row, Written<bf16> y,
                                 Written<float> scratch, std::int64_t count) {
  if (row.empty() || y.size() != x.size() || !holds_rows(x.size(), scratch.size(), count))
    return {};
  exponentiate(x.data(), count, row[0].greatest, scratch.data());
  store_scaled(scratch.data(), count, 1 / row[0].total, y);
  return 3 * count / elements_per_cycle;
}

/// Passes over NaN, and is never below the lowest finite float.
HWY_INLINE float greatest_score(const float* scores, std::int64_t count) {
  Floats partial = splat(std::numeric_limits<float>::lowest());
  for (std::int64_t i = 0; i < count; i += lanes) {
    const Floats next = hn::LoadU(FloatTag(), scores + i);
    partial = hn::IfThenElse(hn::Gt(next, partial), next, partial);
  }
  return hn::GetLane(hn::MaxOfLanes(FloatTag(), partial)) + 0.0F;
}

/// The sizes of a block of attention, from those of its arrays.
struct Block {
  Block(std::size_t queries, std::size_t weights, std::size_t key_elements)
      : keys(static_cast<std::int64_t>(weights / std::max<std::size_t>(queries, 1))),
        width(static_cast<std::int64_t>(key_elements) / std::max<std::int64_t>(keys, 1)),
        queries_(static_cast<std::int64_t>(queries)) {}

  bool holds(std::int64_t rows, std::int64_t count, std::size_t query_elements) const {
    return rows >= 0 && rows <= queries_ && holds_rows(keys, keys, count) &&
           holds_rows(query_elements, width, 0) && std::cmp_equal(query_elements, queries_ * width);
  }

  std::int64_t keys, width;

 private:
  std::int64_t queries_;
};

/// The weights that the first `rows` queries give to the first `count` keys of a block, and the
/// factor by which each query's earlier weights shrink. Query `i` sees the keys from
/// `low + i * step` up to `high + i * step`.
HWY_FLATTEN Cycles weigh_keys(Read<bf16> q, Read<bf16> k, Written<bf16> weights,
                              Written<float> factors, Updated<RunningSoftmax> state,
                              Written<float> scores, std::int64_t rows, std::int64_t count,
                              std::int64_t low, std::int64_t high, std::int64_t step, float scale) {
  const Block block(factors.size(), weights.size(), k.size());
  if (!block.holds(rows, count, q.size()) || state.size() < factors.size() ||
      scores.size() < weights.size()) {
    return {};
  }
  const std::int64_t used = hwy::RoundUpTo(count, sum_lanes);
  std::fill_n(scores.begin(), rows * used, 0.0F);
  multiply_add(matrix_in(q, rows, block.width), matrix_in(k, block.width, used, true),
               matrix_in(scores, rows, used));
  const float rate = scale * log2_e;
  const Narrow narrow(Rounding::conv_even);
  for (std::int64_t row = 0; row < rows; ++row) {
    float* own = scores.data() + row * used;
    std::fill(own, own + std::clamp<std::int64_t>(low + row * step, 0, count), masked);
    std::fill(own + std::clamp<std::int64_t>(high + row * step, 0, count), own + used, masked);
    factors[row] = raise_to(state[row], greatest_score(own, used), rate);
    const float greatest = state[row].greatest;
    bf16* out = &weights[row * block.keys];
    state[row].total += sum_over(used, [&](std::int64_t i) HWY_ATTR {
      const Floats weight = narrow(decayed(hn::LoadU(FloatTag(), own + i), greatest, rate));
      store_bf16(weight, out + i);
      return weight;
    });
  }
  return rows * used * block.width / products_per_cycle + 3 * rows * used / elements_per_cycle;
}

/// After the last block: one over each query's total weight, or zero if it saw no key.
Cycles invert_totals(Read<RunningSoftmax> state, Written<float> factors) {
  if (state.size() != factors.size()) return {};
  std::ranges::transform(state, factors.begin(),
                         [](RunningSoftmax row) { return row.total == 0 ? 0 : 1 / row.total; });
  return std::ssize(factors);
}

Cycles add_values(Read<bf16> weights, Read<float> factors, Read<bf16> v, Updated<float> sums,
                  std::int64_t rows, std::int64_t count) {
  const Block block(factors.size(), weights.size(), v.size());
  if (!block.holds(rows, count, sums.size())) return {};
  for (std::int64_t row = 0; row < rows; ++row) {
    if (factors[row] == 1) continue;
    for (std::int64_t i = row * block.width; i < (row + 1) * block.width; i += lanes) {
      hn::StoreU(hn::Mul(hn::LoadU(FloatTag(), &sums[i]), splat(factors[row])), FloatTag(),
                 &sums[i]);
    }
  }
  multiply_add(matrix_in(weights, rows, block.keys), matrix_in(v, block.keys, block.width),
               matrix_in<float>(sums, rows, block.width), {.depth = count});
  return rows * count * block.width / products_per_cycle;
}

Cycles store_attention(Read<float> sums, Read<float> factors, Written<bf16> out) {
  const std::size_t width = sums.size() / std::max<std::size_t>(factors.size(), 1);
  if (out.size() != sums.size() || !holds_rows(sums.size(), width, 0)) return {};
  for (std::size_t row = 0; row < factors.size(); ++row) {
    store_scaled(&sums[row * width], factors[row] == 0 ? 0 : static_cast<std::int64_t>(width),
                 factors[row], out.subspan(row * width, width));
  }
  return std::ssize(out) / elements_per_cycle;
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(softmax_rows);
HWY_EXPORT(softmax_scan);
HWY_EXPORT(softmax_block);
HWY_EXPORT(weigh_keys);
HWY_EXPORT(invert_totals);
HWY_EXPORT(add_values);
HWY_EXPORT(store_attention);

}  // namespace

void add_softmax_kernels(Registry& registry) {
  registry.add("op_softmax_rows", IRONSAND_SIMD_CODE(softmax_rows), counted_steps({10, 2.5}),
               Twin{"softmax", "softmax_rows"});
  registry.add("op_softmax_scan", IRONSAND_SIMD_CODE(softmax_scan), counted_steps({10, 2.5}),
               Twin{"softmax", "softmax_scan"});
  registry.add("op_softmax_block", IRONSAND_SIMD_CODE(softmax_block), counted_steps({10, 2.5}),
               Twin{"softmax", "softmax_block"});
  registry.add("op_weigh_keys", IRONSAND_SIMD_CODE(weigh_keys), counted_steps({1, 2}),
               Twin{"softmax", "weigh_keys"});
  registry.add("op_invert_totals", IRONSAND_SIMD_CODE(invert_totals), counted_steps({1, 1}),
               Twin{"softmax", "invert_totals"});
  registry.add("op_add_values", IRONSAND_SIMD_CODE(add_values), counted_steps({0.5, 2}),
               Twin{"softmax", "add_values"});
  registry.add("op_store_attention", IRONSAND_SIMD_CODE(store_attention), counted_steps({1, 1}),
               Twin{"softmax", "store_attention"});
}

}  // namespace ironsand::builtin
#endif
