// The one matrix product. It packs the right factor, and then one band of the left factor after
// another. It goes through a band in tiles of sums, which stay in registers for the whole inner
// dimension.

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

/// A tile has enough sums to hide the latency of a multiply-add, and leaves registers for the
/// factors. AVX2 has 16, and its integer products need two more of them than its floats do.
template <class Multiplier>
constexpr int tile_rows = lanes == 8 && Multiplier::values == 1 ? 6 : 4;

struct Workspace {
  Scratch left, plain_left, right, packed, sums;
};
thread_local Workspace workspace;

/// AMD's cores spread a float over a vector as they load it, and spend an operation on an integer.
HWY_INLINE Ints splat_from(const std::int32_t* word) {
  float bits = 0;
  std::memcpy(&bits, word, sizeof bits);
  return hn::BitCast(IntTag(), splat(bits));
}

/// The rows that the tiles of one strip have in common.
template <class Sum, int rows>
struct Strip {
  const std::int32_t* a[rows];
  Sum* c[rows];
};

/// Gives every NaN the same bits. Few tiles have one, and their total shows it at less cost.
template <int rows, int vectors>
HWY_INLINE void make_canonical(Floats (&sums)[rows][vectors]) {
  Floats total = sums[0][0];
  IRONSAND_UNROLLED for (int i = 1; i < rows * vectors; ++i) total =
      hn::Add(total, sums[i / vectors][i % vectors]);
  if (HWY_LIKELY(hn::AllFalse(FloatTag(), hn::IsNaN(total)))) return;
  IRONSAND_UNROLLED for (auto& row : sums) {
    IRONSAND_UNROLLED for (Floats& sum : row) sum = canonical(sum);
  }
}

/// Adds the products for one tile to `c`, which holds 32-bit sums in runs of `run`. With
/// `is_plain`, the words of a row follow each other, in the left factor and in `c`.
template <class Multiplier, int vectors, int run, bool is_plain, class Sum, int rows>
HWY_INLINE void multiply_tile(const Packed& packed, const Strip<Sum, rows>& strip,
                              const MatrixAxis& axis, std::int64_t left) {
  ColumnRuns<run> columns[vectors];
  hn::Vec<hn::Rebind<Sum, FloatTag>> sums[rows][vectors];
  IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) {
    columns[j] =
        is_plain ? ColumnRuns<run>(left + j * lanes) : ColumnRuns<run>(axis, left + j * lanes);
    IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
      sums[i][j] = columns[j].load(strip.c[i]);
      if constexpr (Multiplier::values == 4)
        sums[i][j] = hn::Sub(sums[i][j], hn::Load(IntTag(), packed.excess + left + j * lanes));
    }
  }
  const std::int32_t* b = packed.b_column(left);
  const std::int32_t* const steps = packed.a_steps;
  const std::int64_t count = packed.steps;
  // Said to the compiler, which otherwise keeps the sums in memory for a loop that never runs.
  if (count < 1) __builtin_unreachable();
  _Pragma("GCC unroll 4") for (std::int64_t step = 0; step < count; ++step) {
    const std::int64_t along = is_plain ? step : steps[step];
    IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
      const Ints factor = splat_from(strip.a[i] + along);
      IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) sums[i][j] =
          Multiplier::add(sums[i][j], factor, hn::Load(IntTag(), b + j * lanes));
    }
    b += tile_columns;
  }
  if constexpr (std::is_same_v<Sum, float>) make_canonical(sums);
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    IRONSAND_UNROLLED for (int j = 0; j < vectors; ++j) columns[j].store(sums[i][j], strip.c[i]);
  }
}

/// All columns of `rows` rows, from `top` on. Rows past the last repeat it.
template <class Multiplier, int rows, int run, bool is_plain>
HWY_NOINLINE void multiply_strip(const Packed& packed, const MatrixView& c, std::int64_t top) {
  Strip<typename Multiplier::Sum, rows> strip;
  IRONSAND_UNROLLED for (int i = 0; i < rows; ++i) {
    const std::int64_t row = std::min(top + i, c.rows.count - 1);
    strip.a[i] = packed.a + packed.a_rows[row];
    strip.c[i] = row_of<typename Multiplier::Sum>(c, row);
  }
  const MatrixAxis axis = c.columns;
  std::int64_t left = 0;
  for (; left + tile_columns <= axis.count; left += tile_columns)
    multiply_tile<Multiplier, tile_vectors, run, is_plain>(packed, strip, axis, left);
  if (tile_vectors > 2 && left + 2 * lanes <= axis.count) {
    multiply_tile<Multiplier, 2, run, is_plain>(packed, strip, axis, left);
    left += 2 * lanes;
  }
  if (left < axis.count) multiply_tile<Multiplier, 1, run, is_plain>(packed, strip, axis, left);
}

template <class Multiplier, int run, bool is_plain = false>
void multiply_strips_in(const Packed& packed, const MatrixView& c) {
  constexpr int rows = tile_rows<Multiplier>;
  std::int64_t top = 0;
  if constexpr (rows > 4) {
    for (; top + rows <= c.rows.count && top + 8 != c.rows.count; top += rows)
      multiply_strip<Multiplier, rows, run, is_plain>(packed, c, top);
  }
  for (; top < c.rows.count; top += 4) multiply_strip<Multiplier, 4, run, is_plain>(packed, c, top);
}

template <class Multiplier>
void multiply_strips(const Packed& packed, const MatrixView& c) {
  // With whole vectors a tile has half as many loads, stores and addresses.
  if (!c.columns.has_runs_of(lanes)) return multiply_strips_in<Multiplier, half_run>(packed, c);
  // The operators' products in bf16 are worth a loop of their own, which looks up no steps.
  if constexpr (std::is_same_v<typename Multiplier::Sum, float>) {
    if (packed.is_in_order && c.columns.is_plain())
      return multiply_strips_in<Multiplier, lanes, true>(packed, c);
  }
  multiply_strips_in<Multiplier, lanes>(packed, c);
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
  packed.is_in_order = a.columns.is_plain();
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

/// How many rows of the left factor are packed at a time. A low band leaves the first-level cache
/// to the right factor. It must be whole strips, and lie in one piece.
std::int64_t band_height(const MatrixView& a, const MatrixView& c) {
  for (const std::int64_t height : {12, 24}) {
    const auto starts_block = [=](const MatrixAxis& axis) {
      return axis.block >= static_cast<std::uint64_t>(axis.count) || height % axis.block == 0;
    };
    if (starts_block(a.rows) && starts_block(c.rows) &&
        a.rows.offset(height) == height * a.columns.count)
      return height;
  }
  return a.rows.count;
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
  const std::int64_t height = band_height(a, c);
  const Packed packed = room_for(a.band(0, height), depth, columns, values, space.packed);
  const bool goes_across = is_real && can_pack_across(b);
  if constexpr (is_real) {
    if (goes_across) pack_right_across<Multiplier>(b, packed);
  }
  if (!goes_across) pack_right<Multiplier, Right>(by_rows(b, space.right), packed);

  // What lies past the depth must add nothing. For bf16 the left factor gets -0 there, since
  // adding +0 would change a sum of -0.
  const int last = static_cast<int>(depth % values);
  const std::uint32_t kept = is_real ? 0xffff0000 : ~(~0U << 32 / values * last);
  const bool shares_exponents = values == 1 && modes.through_bfp16;
  if (last > 0) mask_right(packed, columns, kept);
  if constexpr (values == 4)
    find_excess<Multiplier>(packed, columns, std::is_signed_v<Left> ? Multiplier::raise : 0);
  if (shares_exponents) right_to_bfp16(packed, columns);

  index_left<values>(a.band(0, height), packed);
  for (std::int64_t top = 0; top < rows; top += height) {
    const MatrixView band = a.band(top, height);
    pack_left<Multiplier, Left>(band, packed);
    if (last > 0) mask_left(packed, band.rows.count, kept, is_real ? 0x8000 : 0);
    if (shares_exponents) left_to_bfp16(packed, band.rows.count);
    multiply_into(multiply_strips<Multiplier>, packed, c.band(top, height), modes, space.sums);
  }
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
