// The kernels of GEMV, RMSNorm, LayerNorm and RoPE.

#include <cmath>

#include "core/prefetch.hpp"
#include "kernels/operators/families.hpp"
#include "kernels/operators/glue.hpp"
#include "kernels/simd/processor.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/operators/rows_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/operators/sums-inl.h"
#include "kernels/simd/multipliers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

/// Adds the products of `2 * lanes` neighbours, two to each sum.
HWY_INLINE Floats add_pairs(Floats sums, const bf16* a, const bf16* b) {
  const Pairs left = widen_pairs(a), right = widen_pairs(b);
  return flushed_fused(left.odd, right.odd, flushed_fused(left.even, right.even, sums));
}

#if HWY_TARGET == HWY_AVX3
/// The same bits in one instruction.
HWY_INLINE Floats add_pairs_at_once(Floats sums, const bf16* a, const bf16* b) {
  using Multiplier = Bf16PairMultiplier;
  return Multiplier::add(sums, Multiplier::left_words(&a->bits), Multiplier::left_words(&b->bits));
}
#endif

/// One row at a time, since a large matrix comes from memory, which is fastest when read in order.
template <Floats (*add)(Floats, const bf16*, const bf16*)>
HWY_NOINLINE void dot_rows(const bf16* a, Read<bf16> b, Written<bf16> c) {
  // A longer distance was measured to be slower.
  constexpr std::int64_t distance = 2048;
  const std::int64_t length = std::ssize(b);
  for (bf16& result : c) {
    prefetch_pages_ahead(a, std::ssize(std::as_bytes(b)));
    Sum sum;
    _Pragma("GCC unroll 2") for (std::int64_t k = 0; k < length; k += 2 * sum_lanes) {
      prefetch_past<3>(a + k, distance, cache_line_bytes);
      IRONSAND_UNROLLED for (int part = 0; part < sum_parts; ++part) {
        const std::int64_t at = k + 2 * lanes * part;
        sum.parts[part] = add(sum.parts[part], a + at, &b[at]);
      }
    }
    const float total = sum.total();
    result = std::isnan(total) ? bf16::from_bits(0x7fc0) : bf16(total);
    a += length;
  }
}

/// `c[first + i]` is row `i` of `a` times `b`.
Cycles matrix_vector(Read<bf16> a, Read<bf16> b, Written<bf16> c, std::int64_t first) {
  const std::int64_t length = std::ssize(b);
  if (length == 0 || length % (2 * sum_lanes) != 0) return {};
  const std::int64_t rows = std::ssize(a) / length;
  if (first < 0 || first + rows > std::ssize(c)) return {};
  auto multiply = dot_rows<add_pairs>;
#if HWY_TARGET == HWY_AVX3
  if (dot_instructions.bf16) multiply = dot_rows<add_pairs_at_once>;
#endif
  const FlushSubnormals flushing;
  multiply(a.data(), b, c.subspan(first, rows));
  return std::ssize(a) / (2 * elements_per_cycle);
}

/// The mean of `term(x[i])`, where `term` maps zero to zero unless the length is whole sums.
template <class Term>
HWY_INLINE float mean_of(Read<bf16> x, const Term& term) {
  const std::int64_t whole = std::ssize(x) / sum_lanes * sum_lanes;
  float total = sum_over(whole, [&](std::int64_t i) HWY_ATTR { return term(widen(&x[i])); });
  if (whole < std::ssize(x)) {
    bf16 rest[sum_lanes] = {};
    std::copy(x.begin() + whole, x.end(), rest);
    total += sum_over(sum_lanes, [&](std::int64_t i) HWY_ATTR { return term(widen(rest + i)); });
  }
  return total / static_cast<float>(x.size());
}

/// `weight` may be empty. The row is rounded before it meets the weight.
HWY_FLATTEN Cycles normalize(Read<bf16> x, Read<bf16> weight, Written<bf16> y, bool centres,
                             float epsilon) {
  if (y.size() != x.size() || (!weight.empty() && weight.size() != x.size())) return {};
  const Floats mean = splat(centres ? mean_of(x, [](Floats value) HWY_ATTR { return value; }) : 0);
  const float variance = mean_of(x, [&](Floats value) HWY_ATTR {
    value = hn::Sub(value, mean);
    return hn::Mul(value, value);
  });
  const Floats scale = splat(1 / std::sqrt(variance + epsilon));
  const Narrow narrow(Rounding::conv_even);
  const auto normed = [&](Floats value)
                          HWY_ATTR { return narrow(hn::Mul(hn::Sub(value, mean), scale)); };
  if (weight.empty()) {
    map_bf16(std::ssize(x), y.data(), normed, x.data());
  } else {
    const auto weighted = [&](Floats value, Floats factor)
                              HWY_ATTR { return narrow(hn::Mul(normed(value), factor)); };
    map_bf16(std::ssize(x), y.data(), weighted, x.data(), weight.data());
  }
  return (centres ? 3 : 2) * std::ssize(x) / elements_per_cycle;
}

Cycles norm(Read<bf16> x, Written<bf16> y, std::int64_t centres, float epsilon) {
  return normalize(x, {}, y, centres != 0, epsilon);
}

Cycles weighted_norm(Read<bf16> x, Read<bf16> weight, Written<bf16> y, std::int64_t centres,
                     float epsilon) {
  return normalize(x, weight, y, centres != 0, epsilon);
}

/// Each row of `angles` serves an equal run of the rows of `x`.
HWY_FLATTEN Cycles rotate(Read<bf16> x, Read<bf16> angles, Written<bf16> y, std::int64_t columns,
                          std::int64_t two_halves) {
  if (columns < 1 || columns % (2 * sum_lanes) != 0 || y.size() != x.size()) return {};
  const std::int64_t rows = std::ssize(x) / columns, angle_rows = std::ssize(angles) / columns;
  if (angle_rows == 0 || rows % angle_rows != 0) return {};
  const std::int64_t half = columns / 2;
  const Narrow narrow(Rounding::conv_even);
  for (std::int64_t row = 0; row < rows; ++row) {
    const bf16* from = &x[row * columns];
    const bf16* turns = &angles[row / (rows / angle_rows) * columns];
    bf16* to = &y[row * columns];
    for (std::int64_t i = 0; i < half; i += lanes) {
      const auto [cosine, sine] = widen_pairs(turns + 2 * i);
      const auto [real, imaginary] = two_halves != 0
                                         ? Pairs{widen(from + i), widen(from + half + i)}
                                         : widen_pairs(from + 2 * i);
      const Pairs turned{narrow(hn::Sub(hn::Mul(real, cosine), hn::Mul(imaginary, sine))),
                         narrow(hn::Add(hn::Mul(imaginary, cosine), hn::Mul(real, sine)))};
      if (two_halves != 0) {
        store_bf16(turned.even, to + i);
        store_bf16(turned.odd, to + half + i);
      } else {
        store_pairs(turned, to + 2 * i);
      }
    }
  }
  return 2 * std::ssize(x) / elements_per_cycle;
}

/// The last step of a GEMM.
Cycles store_bfloat16(Read<float> sums, Written<bf16> out) {
  if (sums.size() != out.size() || sums.size() % sum_lanes != 0) return {};
  const Narrow narrow(Rounding::conv_even);
  for (std::size_t i = 0; i < sums.size(); i += lanes) {
    store_bf16(narrow(hn::LoadU(FloatTag(), &sums[i])), &out[i]);
  }
  return std::ssize(out) / elements_per_cycle;
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(matrix_vector);
HWY_EXPORT(norm);
HWY_EXPORT(weighted_norm);
HWY_EXPORT(rotate);
HWY_EXPORT(store_bfloat16);

}  // namespace

void add_row_kernels(Registry& registry) {
  registry.add("op_matrix_vector", IRONSAND_SIMD_CODE(matrix_vector), counted_steps({2, 1}),
               Twin{"rows", "matrix_vector"});
  registry.add("op_norm", IRONSAND_SIMD_CODE(norm), counted_steps({3, 1.5}), Twin{"rows", "norm"});
  registry.add("op_weighted_norm", IRONSAND_SIMD_CODE(weighted_norm), counted_steps({4, 2}),
               Twin{"rows", "weighted_norm"});
  registry.add("op_rotate", IRONSAND_SIMD_CODE(rotate), counted_steps({4, 2}),
               Twin{"rows", "rotate"});
  registry.add("op_store_bfloat16", IRONSAND_SIMD_CODE(store_bfloat16), counted_steps({1, 1}),
               Twin{"product", "store_halves"});
}

}  // namespace ironsand::builtin
#endif
