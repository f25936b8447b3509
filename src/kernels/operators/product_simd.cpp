// The bf16 product of GEMM and MHA. Their tiles are plain matrices, so it can widen them in long
// runs and keep more sums in registers than the product of the kernel library.

#include <vector>

#include "kernels/operators/product.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/operators/product_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/bf16-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

/// Six rows of these many vectors of sums leave just enough registers for the factors.
constexpr int panel_vectors = lanes == 4 ? 4 : 2;
constexpr std::int64_t panel_columns = panel_vectors * lanes;

/// The wide copy of `b`, as `[panel][depth][panel_columns]`.
struct Panels {
  float* data;
  std::int64_t depth;

  float* column(std::int64_t index) const {
    return data + index / panel_columns * panel_columns * depth + index % panel_columns;
  }
};

#if HWY_TARGET != HWY_SCALAR
/// Four words from every fourth row, in the blocks of a vector.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const bf16* from, std::int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) > 4) {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, from + hn::MaxLanes(half) * stride, stride),
                       load_blocks(half, from, stride));
  } else {
    return hn::LoadU(tag, reinterpret_cast<const std::uint32_t*>(from));
  }
}
#endif

/// Widens 8 values of each of `lanes` columns, which lie `stride` apart.
HWY_INLINE void widen_across(const bf16* from, [[maybe_unused]] std::int64_t stride, float* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int k = 0; k < 8; ++k) to[k * panel_columns] = from[k];
#else
  const WordTag tag;
  const hn::Repartition<std::uint64_t, WordTag> doubles;
  const auto row = [&](int i) HWY_ATTR { return load_blocks(tag, from + i * stride, stride); };
  const auto store = [&](auto pairs, int k) HWY_ATTR {
    const Words words = hn::BitCast(tag, pairs);
    hn::Store(from_bits(hn::ShiftLeft<16>(words)), FloatTag(), to + k * panel_columns);
    hn::Store(from_bits(hn::And(words, splat_word(0xffff0000))), FloatTag(),
              to + (k + 1) * panel_columns);
  };
  const auto store_four = [&](Words near, Words far, int k) HWY_ATTR {
    store(hn::InterleaveLower(doubles, hn::BitCast(doubles, near), hn::BitCast(doubles, far)), k);
    store(hn::InterleaveUpper(doubles, hn::BitCast(doubles, near), hn::BitCast(doubles, far)),
          k + 2);
  };
  const Words a = row(0), b = row(1), c = row(2), d = row(3);
  store_four(hn::InterleaveLower(tag, a, b), hn::InterleaveLower(tag, c, d), 0);
  store_four(hn::InterleaveUpper(tag, a, b), hn::InterleaveUpper(tag, c, d), 4);
#endif
}

HWY_INLINE void widen_right(const PlainProduct product, const Panels panels) {
  for (std::int64_t column = 0; column < product.columns; column += lanes) {
    float* to = panels.column(column);
    if (product.b_by_column) {
      for (std::int64_t k = 0; k < product.depth; k += 8) {
        widen_across(product.b + column * product.stride + k, product.stride,
                     to + k * panel_columns);
      }
    } else {
      _Pragma("GCC unroll 4") for (std::int64_t k = 0; k < product.depth; ++k) {
        hn::Store(widen(product.b + k * product.columns + column), FloatTag(),
                  to + k * panel_columns);
      }
    }
  }
}

template <int rows, int vectors>
HWY_INLINE void multiply_panel(const float* a, std::int64_t a_stride, const float* b,
                               std::int64_t depth, float* c, std::int64_t c_stride) {
  Floats sums[rows][vectors];
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
      sums[i][j] = hn::LoadU(FloatTag(), c + i * c_stride + j * lanes);
    }
  }
  _Pragma("GCC unroll 2") for (std::int64_t k = 0; k < depth; ++k, b += panel_columns) {
    IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
      const Floats factor = splat(a[i * a_stride + k]);
      IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
        sums[i][j] = fused(factor, hn::Load(FloatTag(), b + j * lanes), sums[i][j]);
      }
    }
  }
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
      hn::StoreU(sums[i][j], FloatTag(), c + i * c_stride + j * lanes);
    }
  }
}

/// Returns `rows`. `wide` has room for them.
template <int rows>
HWY_NOINLINE int multiply_strip(const PlainProduct product, std::int64_t top, const Panels panels,
                                float* wide) {
  const std::int64_t stride = product.stride, columns = product.columns;
  const bf16* a = product.a + top * stride;
  _Pragma("GCC unroll 2") for (std::int64_t i = 0; i < rows * stride; i += lanes) {
    hn::Store(widen(a + i), FloatTag(), wide + i);
  }
  float* c = product.c + top * columns;
  std::int64_t column = 0;
  for (; column + panel_columns <= columns; column += panel_columns) {
    multiply_panel<rows, panel_vectors>(wide, stride, panels.column(column), product.depth,
                                        c + column, columns);
  }
  if (panel_columns > PlainProduct::unit && column < columns) {
    multiply_panel<rows, 1>(wide, stride, panels.column(column), product.depth, c + column,
                            columns);
  }
  return rows;
}

void multiply_plain_tiles(const PlainProduct product) {
  struct alignas(64) Line {
    float values[16];
  };
  thread_local std::vector<Line> scratch;
  const std::size_t strip = 6 * product.stride;
  const std::size_t depth = hwy::RoundUpTo(product.depth, 8);
  const std::size_t lines = (strip + depth * hwy::RoundUpTo(product.columns, 32)) / 16;
  if (scratch.size() < lines) scratch.resize(lines);
  auto* wide = reinterpret_cast<float*>(scratch.data());
  const Panels panels{wide + strip, static_cast<std::int64_t>(depth)};
  widen_right(product, panels);
  for (std::int64_t top = 0; top < product.rows;) {
    const std::int64_t left = product.rows - top;
    const auto multiply = left >= 6 && left != 8 ? multiply_strip<6>
                          : left >= 4            ? multiply_strip<4>
                          : left == 3            ? multiply_strip<3>
                                                 : multiply_strip<1>;
    top += multiply(product, top, panels, wide);
  }
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(multiply_plain_tiles);

}  // namespace

void multiply_add(const PlainProduct& product) {
  HWY_DYNAMIC_DISPATCH(multiply_plain_tiles)(product);
}

}  // namespace ironsand::builtin
#endif
