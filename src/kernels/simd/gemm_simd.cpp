// The one matrix product. It packs both factors, and then goes through the result in tiles of sums
// that stay in registers for the whole inner dimension.

#include <algorithm>
#include <cstring>
#include <optional>

#include "kernels/simd/gemm.hpp"
#include "kernels/simd/processor.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/gemm_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/packing-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

/// A tile has 12 sums with AVX2 and 16 otherwise. That hides the latency of a multiply-add, and
/// leaves registers for the factors.
constexpr int tile_rows = lanes == 8 ? 6 : 4;

struct Workspace {
  Scratch left, plain_left, right, packed, sums;
};
thread_local Workspace workspace;

/// Adds the products for one tile to `c`, which holds 32-bit sums in runs of `run`. Rows past
/// the last repeat it.
template <class Multiplier, int rows, int vectors, int run>
HWY_INLINE void multiply_tile(const Packed& packed, const MatrixView& c, std::int64_t top,
                              std::int64_t left, const ColumnRuns<run>* columns) {
  using Sum = typename Multiplier::Sum;
  const std::int32_t* a[rows];
  Sum* out[rows];
  hn::Vec<hn::Rebind<Sum, FloatTag>> sums[rows][vectors];
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    const std::int64_t row = std::min(top + i, c.rows.count - 1);
    a[i] = packed.a + packed.a_rows[row];
    out[i] = row_of<Sum>(c, row);
    IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
      sums[i][j] = columns[j].load(out[i]);
      if constexpr (Multiplier::values == 4)
        sums[i][j] = hn::Sub(sums[i][j], hn::Load(IntTag(), packed.excess + left + j * lanes));
    }
  }
  const std::int32_t* b = packed.b_column(left);
  const std::int32_t* const steps = packed.a_steps;
  const std::int64_t count = packed.steps;
  // Said to the compiler, which otherwise keeps the sums in memory for a loop that never runs.
  if (count < 1) __builtin_unreachable();
  _Pragma("GCC unroll 2") for (std::int64_t step = 0; step < count; ++step) {
    const std::int64_t along = steps[step];
    IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
      const Ints factor = splat_int(a[i][along]);
      IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) sums[i][j] =
          Multiplier::add(sums[i][j], factor, hn::Load(IntTag(), b + j * lanes));
    }
    b += tile_columns;
  }
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
      if constexpr (std::is_same_v<Sum, float>) sums[i][j] = canonical(sums[i][j]);
      columns[j].store(sums[i][j], out[i]);
    }
  }
}

/// All rows of `vectors` vectors of columns, from `left` on.
template <class Multiplier, int vectors, int run = half_run>
HWY_NOINLINE void multiply_panel(const Packed packed, const MatrixView c, std::int64_t left) {
  ColumnRuns<run> columns[vectors];
  IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) columns[j] = {c.columns, left + j * lanes};
  std::int64_t top = 0;
  if constexpr (tile_rows > 4) {
    for (; top + tile_rows <= c.rows.count && top + 8 != c.rows.count; top += tile_rows)
      multiply_tile<Multiplier, tile_rows, vectors>(packed, c, top, left, columns);
  }
  for (; top < c.rows.count; top += 4)
    multiply_tile<Multiplier, 4, vectors>(packed, c, top, left, columns);
}

template <class Multiplier>
void multiply_panels(const Packed& packed, const MatrixView& c) {
  std::int64_t left = 0;
  // With whole vectors a tile has half as many loads, stores and addresses.
  const auto whole_panel = c.columns.has_runs_of(lanes)
                               ? multiply_panel<Multiplier, tile_vectors, lanes>
                               : multiply_panel<Multiplier, tile_vectors>;
  for (; left + tile_columns <= c.columns.count; left += tile_columns) whole_panel(packed, c, left);
  if (tile_vectors > 2 && left + 2 * lanes <= c.columns.count) {
    multiply_panel<Multiplier, 2>(packed, c, left);
    left += 2 * lanes;
  }
  if (left < c.columns.count) multiply_panel<Multiplier, 1>(packed, c, left);
}

/// Calls `step(columns, own, wide)` for each vector of `c`, with its row there and its place in the
/// plain matrix `sums`.
template <class T, class Step>
HWY_INLINE void for_each_vector_of(const MatrixView c, const MatrixView sums, const Step& step) {
  const auto in_runs = [&]<int run>(ColumnRuns<run> columns) HWY_ATTR {
    for (std::int64_t column = 0; column < c.columns.count; column += lanes) {
      columns = {c.columns, column};
      std::int32_t* wide = reinterpret_cast<std::int32_t*>(sums.data) + column;
      for (std::int64_t top = 0; top < c.rows.count; top += 4) {
        T* own = row_of<T>(c, top);
        for (std::int64_t left = std::min<std::int64_t>(c.rows.count - top, 4); left > 0; --left) {
          step(columns, own, wide);
          own += c.rows.stride;
          wide += sums.rows.stride;
        }
      }
    }
  };
  if (half_run > shortest_run && c.columns.has_runs_of(half_run))
    return in_runs(ColumnRuns<half_run>());
  in_runs(ColumnRuns<shortest_run>());
}

/// Any result as 32-bit sums. bf16 is stored as `uint16_t`, and float is moved as `int32_t`.
template <class T>
void widen_sums(const MatrixView& c, const MatrixView& sums) {
  for_each_vector_of<T>(c, sums, [](const auto& columns, T* own, std::int32_t* wide) HWY_ATTR {
    const Ints values = to_int32(IntTag(), columns.load(own));
    hn::Store(std::is_unsigned_v<T> ? hn::ShiftLeft<16>(values) : values, IntTag(), wide);
  });
}

template <class T>
void narrow_sums(const MatrixView& c, const MatrixView& sums, const ProductModes& modes) {
  const Narrow narrow(modes.rounding);
  const IntegerRange range = range_of<std::make_signed_t<T>>(modes.saturation);
  for_each_vector_of<T>(c, sums, [&](const auto& columns, T* own, std::int32_t* wide) HWY_ATTR {
    Ints values = hn::Load(IntTag(), wide);
    if constexpr (std::is_unsigned_v<T>) {
      values = hn::ShiftRight<16>(hn::BitCast(IntTag(), narrow(hn::BitCast(FloatTag(), values))));
    } else if constexpr (sizeof(T) < 4) {
      values = clamp_int32(IntTag(), values, range);
    }
    columns.store(wrap_int32<T>(IntTag(), values), own);
  });
}

/// Runs `multiply` on `c` where it lies if it can, and else on a plain copy in 32 bits.
HWY_NOINLINE void multiply_into(void (*multiply)(const Packed&, const MatrixView&),
                                const Packed& packed, const MatrixView& c,
                                const ProductModes& modes, Scratch& scratch) {
  if (size_of(c.dtype) == 4 && c.columns.has_runs_of(half_run) && c.columns.count % lanes == 0)
    return multiply(packed, c);
  const std::int64_t rows = c.rows.count, columns = hwy::RoundUpTo(c.columns.count, lanes);
  const MatrixView sums =
      MatrixView::plain(scratch.take<std::int32_t>(rows * columns), DType::i32, rows, columns);
  const auto through = [&]<class T>(T) {
    widen_sums<T>(c, sums);
    multiply(packed, sums);
    narrow_sums<T>(c, sums, modes);
  };
  if (c.dtype == DType::bf16) return through(std::uint16_t{});
  if (c.dtype == DType::i8) return through(std::int8_t{});
  if (c.dtype == DType::i16) return through(std::int16_t{});
  through(std::int32_t{});
}

Packed room_for(const MatrixView& a, std::int64_t depth, std::int64_t columns, int values,
                Scratch& scratch) {
  const auto aligned = [](std::int64_t words) { return (words + 63) / 64 * 64; };
  Packed packed{(depth + values - 1) / values};
  const std::int64_t left = aligned(a.rows.count * a.columns.count / values);
  const std::int64_t right = aligned(columns) * packed.panel_steps();
  packed.a =
      scratch.take<std::int32_t>(left + right + aligned(columns) + a.rows.count + packed.steps);
  packed.b = packed.a + left;
  packed.excess = packed.b + right;
  packed.a_rows = packed.excess + aligned(columns);
  packed.a_steps = packed.a_rows + a.rows.count;
  return packed;
}

/// What `VnniByteMultiplier` adds to each column's sums, if each left word is raised by `raise`.
template <class Multiplier>
void find_excess(const Packed& packed, std::int64_t columns, std::int32_t raise) {
  for (std::int64_t column = 0; column < columns; column += lanes) {
    Ints excess = hn::Zero(IntTag());
    const std::int32_t* words = packed.b_column(column);
    for (std::int64_t step = 0; step < packed.steps; ++step, words += tile_columns)
      excess = Multiplier::add(excess, splat_int(raise), hn::Load(IntTag(), words));
    hn::Store(excess, IntTag(), packed.excess + column);
  }
}

/// `Left` and `Right` are the types that the elements of the factors are read as.
template <class Multiplier, class Left, class Right>
HWY_NOINLINE void multiply_with(MatrixView a, const MatrixView& b, const MatrixView& c,
                                const ProductModes& modes) {
  constexpr int values = Multiplier::values;
  constexpr bool is_real = std::is_same_v<typename Multiplier::Sum, float>;
  Workspace& space = workspace;
  const std::int64_t rows = c.rows.count, columns = c.columns.count;
  const std::int64_t depth = modes.depth.value_or(a.columns.count);

  a = by_rows(a, space.left);
  if (extent_of(a) != rows * a.columns.count || (modes.through_bfp16 && !a.columns.has_runs_of(8)))
    a = copy_plain<Left>(a, space.plain_left);
  const Packed packed = room_for(a, depth, columns, values, space.packed);
  pack_left<Multiplier, Left>(a, packed);
  const bool goes_across = is_real && can_pack_across(b);
  if constexpr (is_real) {
    if (goes_across) pack_right_across<Multiplier>(b, packed);
  }
  if (!goes_across) pack_right<Multiplier, Right>(by_rows(b, space.right), packed);

  if (const int last = static_cast<int>(depth % values); last > 0) {
    const std::uint32_t kept = is_real ? 0xffff0000 : ~(~0U << 32 / values * last);
    mask_last_step(packed, rows, columns, kept, is_real ? 0x8000 : 0);
  }
  if constexpr (values == 4)
    find_excess<Multiplier>(packed, columns, std::is_signed_v<Left> ? Multiplier::raise : 0);
  if (values == 1 && modes.through_bfp16) convert_to_bfp16(packed, rows, columns);
  multiply_into(multiply_panels<Multiplier>, packed, c, modes, space.sums);
}

template <class Multiplier>
void multiply_pairs_with(const MatrixView& a, const MatrixView& b, const MatrixView& c,
                         const ProductModes& modes) {
  using std::int16_t, std::int8_t, std::uint8_t;
  if (a.dtype == DType::i16) return multiply_with<Multiplier, int16_t, int16_t>(a, b, c, modes);
  if (a.dtype == DType::i8) return multiply_with<Multiplier, int8_t, int8_t>(a, b, c, modes);
  multiply_with<Multiplier, uint8_t, int8_t>(a, b, c, modes);
}

/// The columns of `c` have runs of 4.
void multiply_by_rows(const MatrixView& a, const MatrixView& b, const MatrixView& c,
                      const ProductModes& modes) {
  using std::uint16_t;
#if HWY_TARGET == HWY_AVX3
  using std::int16_t, std::int8_t, std::uint8_t;
  if (a.dtype == DType::bf16 && dot_instructions.bf16 && !modes.through_bfp16)
    return multiply_with<Bf16PairMultiplier, uint16_t, uint16_t>(a, b, c, modes);
  if (a.dtype == DType::i16 && dot_instructions.integers)
    return multiply_with<VnniPairMultiplier, int16_t, int16_t>(a, b, c, modes);
  // The right bytes are only moved, so they are read without their sign.
  if (a.dtype == DType::i8 && dot_instructions.integers)
    return multiply_with<VnniByteMultiplier, int8_t, uint8_t>(a, b, c, modes);
  if (a.dtype == DType::u8 && dot_instructions.integers)
    return multiply_with<VnniByteMultiplier, uint8_t, uint8_t>(a, b, c, modes);
#endif
  if (a.dtype == DType::bf16)
    return multiply_with<FloatMultiplier, uint16_t, uint16_t>(a, b, c, modes);
  multiply_pairs_with<PairMultiplier>(a, b, c, modes);
}

void multiply_pairs(const std::int16_t* a, const std::int16_t* b, std::int32_t* c,
                    std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; row += lanes) {
    Ints sum = hn::LoadU(IntTag(), c + row);
    for (std::int64_t k = 0; k < columns; k += 2) {
      const auto* pairs = reinterpret_cast<const std::int32_t*>(a + k * rows) + row;
      std::int32_t factors = 0;
      std::memcpy(&factors, b + k, sizeof(factors));
      sum = hn::Add(sum, pair_products(hn::LoadU(IntTag(), pairs), splat_int(factors)));
    }
    hn::StoreU(sum, IntTag(), c + row);
  }
}

void shift_in_place(std::int32_t* values, std::int64_t count, int shift, Rounding mode,
                    IntegerRange range) {
  const ShiftRoundSaturate narrow(shift, mode, range);
  for_each_vector<std::int32_t>(count, [=](auto tag, std::int64_t i) HWY_ATTR {
    hn::StoreU(narrow(tag, hn::LoadU(tag, values + i)), tag, values + i);
  });
}

}  // namespace
}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ironsand::builtin {
namespace {

HWY_EXPORT(multiply_by_rows);
HWY_EXPORT(multiply_pairs);
HWY_EXPORT(shift_in_place);

}  // namespace

void multiply_add(const MatrixView& a, const MatrixView& b, const MatrixView& c,
                  ProductModes modes) {
  if (c.rows.count == 0 || c.columns.count == 0 || modes.depth.value_or(a.columns.count) == 0)
    return;
  std::optional<FlushSubnormals> flushing;
  if (a.dtype == DType::bf16) flushing.emplace();
  const auto multiply = HWY_DYNAMIC_DISPATCH(multiply_by_rows);
  if (c.columns.has_runs_of(4)) return multiply(a, b, c, modes);
  multiply(b.transposed(), a.transposed(), c.transposed(), modes);
}

void multiply_add_vector(const std::int16_t* a, const std::int16_t* b, std::int32_t* c,
                         std::int64_t rows, std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(multiply_pairs)(a, b, c, rows, columns);
}

void requantize(std::int32_t* values, std::int64_t count, int shift, Rounding mode,
                IntegerRange range) {
  HWY_DYNAMIC_DISPATCH(shift_in_place)(values, count, shift, mode, range);
}

}  // namespace ironsand::builtin
#endif
