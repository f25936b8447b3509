// Both inputs are widened into scratch memory, in the order in which a tile of accumulators reads
// them. The output is read and written where it lies.

#include <algorithm>
#include <cstring>
#include <vector>

#include "kernels/simd/gemm.hpp"
#include "kernels/simd/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/simd/gemm_simd.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/integer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {
namespace {

// Eight accumulators hide the latency of a multiply-add. NEON has the registers for twice as many.
constexpr int tile_rows = 4, tile_vectors = lanes == 4 ? 4 : 2;
constexpr std::int64_t tile_columns = tile_vectors * lanes;

/// One vector of columns, as runs of 4. Runs past the last column repeat the last run, so that a
/// tile at the edge computes some results twice and needs no other code.
class ColumnRuns {
 public:
  ColumnRuns() = default;
  ColumnRuns(const MatrixAxis& columns, std::int64_t first) {
    for (int i = 0; i < runs; ++i) {
      offsets_[i] =
          columns.offset(std::min(first + 4 * i, columns.count - std::min<std::int64_t>(lanes, 4)));
      is_whole_ = is_whole_ && offsets_[i] == offsets_[0] + 4 * i;
    }
  }

  template <class T>
  HWY_INLINE auto load(const T* row) const {
    const hn::Rebind<T, FloatTag> tag;
    return is_whole_ ? hn::LoadU(tag, row + offsets_[0]) : load_runs(tag, row, offsets_);
  }

  template <class T, class Vector>
  HWY_INLINE void store(Vector values, T* row) const {
    const hn::Rebind<T, FloatTag> tag;
    if (is_whole_) return hn::StoreU(values, tag, row + offsets_[0]);
    T all[4 * runs] = {};
    hn::StoreU(values, tag, all);
    for (int i = 0; i < runs; ++i) std::memcpy(row + offsets_[i], all + 4 * i, 4 * sizeof(T));
  }

 private:
  template <class Tag, class T>
  static HWY_INLINE hn::Vec<Tag> load_runs(Tag tag, const T* row, const std::int64_t* offsets) {
#if HWY_MAX_BYTES > 16 && HWY_TARGET != HWY_SCALAR
    if constexpr (hn::MaxLanes(Tag()) > 4) {
      const hn::Half<Tag> half;
      return hn::Combine(tag, load_runs(half, row, offsets + hn::MaxLanes(half) / 4),
                         load_runs(half, row, offsets));
    }
#endif
    return hn::LoadU(tag, row + offsets[0]);
  }

  static constexpr int runs = (lanes + 3) / 4;
  std::int64_t offsets_[runs];
  bool is_whole_ = true;
};

template <class T>
HWY_INLINE T* row_of(const MatrixView& matrix, std::int64_t row) {
  return reinterpret_cast<T*>(matrix.data) + matrix.rows.offset(row);
}

/// A float, as the multiplier sees it, or an int32. bf16 is stored as `uint16_t`.
template <class T>
HWY_INLINE auto load_wide(const ColumnRuns& columns, const T* row) {
  if constexpr (std::is_same_v<T, float>) {
    return flush(columns.load(row));
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    return flush(from_bits(hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), columns.load(row)))));
  } else {
    return to_int32(IntTag(), columns.load(row));
  }
}

/// Both inputs in 32-bit units: a float, or two int16 that are neighbours on the inner dimension.
struct Packed {
  std::int64_t depth;     ///< Units along the inner dimension.
  std::int64_t a_stride;  ///< Units from one row of `a` to the next.
  float* a;
  float* b;  ///< `[panel][depth][tile_columns]`.

  float* b_column(std::int64_t column) const {
    return b + column / tile_columns * tile_columns * depth + column % tile_columns;
  }
};

/// Calls `step(row, index)` for every `every`th row. Finding a block costs more than using a row.
template <class T, int every, class Step>
HWY_INLINE void for_each_row(const MatrixView matrix, const Step& step) {
  std::int64_t top = 0;
  for (; top + 4 <= matrix.rows.count; top += 4) {
    const T* first = row_of<T>(matrix, top);
    IRONSAND_UNROLLED for (int i = 0; i < 4; i += every)
        step(first + i * matrix.rows.stride, top + i);
  }
  for (; top < matrix.rows.count; top += every) step(row_of<T>(matrix, top), top);
}

template <class T>
void pack_left(const MatrixView& a, const Packed packed) {
  for (std::int64_t k = 0; k < a.columns.count; k += lanes) {
    const ColumnRuns columns(a.columns, k);
    for_each_row<T, 1>(a, [=](const T* from, std::int64_t row) HWY_ATTR {
      float* to = packed.a + row * packed.a_stride;
      if constexpr (std::is_same_v<T, std::uint16_t>) {
        hn::StoreU(load_wide(columns, from), FloatTag(), to + k);
      } else if constexpr (const hn::Rebind<std::int16_t, IntTag> halves; sizeof(T) == 2) {
        hn::StoreU(columns.load(from), halves, reinterpret_cast<std::int16_t*>(to) + k);
      } else {
        hn::StoreU(hn::PromoteTo(halves, columns.load(from)), halves,
                   reinterpret_cast<std::int16_t*>(to) + k);
      }
    });
  }
}

template <class T>
void pack_right(const MatrixView& b, const Packed packed, std::int64_t padded_columns) {
  const std::int64_t stride = b.rows.stride;
  for (std::int64_t column = 0; column < padded_columns; column += lanes) {
    const ColumnRuns columns(b.columns, column);
    float* to = packed.b_column(column);
    if constexpr (std::is_same_v<T, std::uint16_t>) {
      for_each_row<T, 1>(b, [=](const T* from, std::int64_t k) HWY_ATTR {
        hn::Store(load_wide(columns, from), FloatTag(), to + k * tile_columns);
      });
    } else {
      for_each_row<T, 2>(b, [=](const T* from, std::int64_t k) HWY_ATTR {
        const Ints even = hn::And(load_wide(columns, from), splat_int(0xffff));
        const Ints odd = hn::ShiftLeft<16>(load_wide(columns, from + stride));
        hn::Store(hn::BitCast(FloatTag(), hn::Or(even, odd)), FloatTag(),
                  to + (k >> 1) * tile_columns);
      });
    }
  }
}

/// Rounds 8 values, `stride` apart, to 8-bit mantissas under their largest exponent. `tag` covers
/// neighbouring blocks or, if `stride` is 1, a part of this one.
template <class Tag>
HWY_INLINE void share_exponent(Tag tag, float* block, std::int64_t stride) {
  const hn::RebindToSigned<Tag> bits;
  const std::int64_t step = stride == 1 ? hn::MaxLanes(tag) : stride;
  auto exponent = hn::Set(bits, 1 << 23);
  for (std::int64_t i = 0; i < 8 * stride; i += step) {
    exponent = hn::Max(
        exponent, hn::And(hn::BitCast(bits, hn::LoadU(tag, block + i)), hn::Set(bits, 0xff << 23)));
  }
  const auto unit = hn::BitCast(tag, stride == 1 ? hn::MaxOfLanes(bits, exponent) : exponent);
  // Adding 1.5 * 2^17 rounds to 64ths, with ties to even.
  const auto shifter = hn::Set(tag, 196608.0F), largest = hn::Set(tag, 127.0F / 64);
  for (std::int64_t i = 0; i < 8 * stride; i += step) {
    const auto rounded =
        hn::Sub(hn::Add(hn::Div(hn::LoadU(tag, block + i), unit), shifter), shifter);
    hn::StoreU(hn::Mul(hn::IfThenElse(hn::Gt(rounded, largest), largest, rounded), unit), tag,
               block + i);
  }
}

void convert_to_bfp16(const Packed packed, std::int64_t rows, std::int64_t padded_columns) {
  for (std::int64_t k = 0; k < packed.depth; k += 8) {
    for (std::int64_t row = 0; row < rows; ++row) {
      share_exponent(hn::CappedTag<float, 8>(), packed.a + row * packed.a_stride + k, 1);
    }
    for (std::int64_t column = 0; column < padded_columns; column += lanes) {
      share_exponent(FloatTag(), packed.b_column(column) + k * tile_columns, tile_columns);
    }
  }
}

HWY_INLINE Floats accumulate(Floats sum, const float* a, Floats b) {
  return fused(splat(*a), b, sum);
}

HWY_INLINE Ints accumulate(Ints sum, const float* a, Floats b) {
  std::int32_t pair = 0;
  std::memcpy(&pair, a, sizeof(pair));
  return hn::Add(sum, pair_products(splat_int(pair), hn::BitCast(IntTag(), b)));
}

/// `finish` turns an accumulator into a vector of `T`.
template <class T, class Finish>
HWY_INLINE void multiply_tiles(const Packed packed, const MatrixView c, const Finish& finish) {
  using Sum = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, std::uint16_t>,
                                 Floats, Ints>;
  for (std::int64_t panel = 0; panel < c.columns.count; panel += tile_columns) {
    ColumnRuns columns[tile_vectors];
    for (int j = 0; j < tile_vectors; ++j) columns[j] = ColumnRuns(c.columns, panel + j * lanes);
    for (std::int64_t top = 0; top < c.rows.count; top += tile_rows) {
      const float* a[tile_rows];
      T* out[tile_rows];
      Sum sums[tile_rows][tile_vectors];
      IRONSAND_UNROLLED for (int i = 0; i < tile_rows; ++i) {
        const std::int64_t below = std::min<std::int64_t>(i, c.rows.count - 1 - top);
        a[i] = packed.a + (top + below) * packed.a_stride;
        out[i] = row_of<T>(c, top) + below * c.rows.stride;
        IRONSAND_UNROLLED for (int j = 0; j < tile_vectors; ++j) sums[i][j] =
            load_wide(columns[j], out[i]);
      }
      const float* b = packed.b + panel * packed.depth;
      for (std::int64_t k = 0; k < packed.depth; k += 2, b += 2 * tile_columns) {
        IRONSAND_UNROLLED for (int next = 0; next < 2; ++next) {
          IRONSAND_UNROLLED for (int i = 0; i < tile_rows; ++i) {
            IRONSAND_UNROLLED for (int j = 0; j < tile_vectors; ++j) {
              sums[i][j] = accumulate(sums[i][j], a[i] + k + next,
                                      hn::Load(FloatTag(), b + next * tile_columns + j * lanes));
            }
          }
        }
      }
      IRONSAND_UNROLLED for (int i = 0; i < tile_rows; ++i) {
        IRONSAND_UNROLLED for (int j = 0; j < tile_vectors; ++j) columns[j].store(
            finish(sums[i][j]), out[i]);
      }
    }
  }
}

template <class T>
HWY_NOINLINE void multiply_into(const Packed packed, const MatrixView& c, ProductModes modes) {
  if constexpr (std::is_same_v<T, float>) {
    multiply_tiles<T>(packed, c, [](Floats sum) HWY_ATTR { return canonical(flush(sum)); });
  } else if constexpr (std::is_same_v<T, std::uint16_t>) {
    const Narrow narrow(modes.rounding);
    multiply_tiles<T>(packed, c, [&](Floats sum) HWY_ATTR {
      const Words high = hn::ShiftRight<16>(bits_of(narrow(flush(sum))));
      return hn::DemoteTo(hn::Rebind<T, IntTag>(), hn::BitCast(IntTag(), high));
    });
  } else {
    const IntegerRange range = range_of<T>(modes.saturation);
    multiply_tiles<T>(packed, c, [range](Ints sum) HWY_ATTR {
      return wrap_int32<T>(IntTag(), sizeof(T) == 4 ? sum : clamp_int32(IntTag(), sum, range));
    });
  }
}

Packed room_for(const MatrixView& a, std::int64_t padded_columns) {
  struct alignas(64) Line {
    float units[16];
  };
  thread_local std::vector<Line> scratch;
  const std::int64_t depth = a.dtype == DType::bf16 ? a.columns.count : a.columns.count / 2;
  const std::int64_t a_stride = hwy::RoundUpTo(depth, 16), a_units = a.rows.count * a_stride;
  const std::size_t lines = hwy::DivCeil(a_units + depth * padded_columns, 16);
  if (scratch.size() < lines) scratch.resize(lines);
  float* start = scratch.data()->units;
  return {depth, a_stride, start, start + a_units};
}

/// Copies a matrix that has runs down its columns into blocks of 4 x 4.
template <class T>
void copy_across(const MatrixView from, T* to) {
  const hn::CappedTag<T, 4> tag;
  const std::int64_t stride = from.columns.stride;
  for (std::int64_t row = 0; row < from.rows.count; row += 4) {
    const T* start = row_of<T>(from, row);
    for (std::int64_t column = 0; column < from.columns.count; column += 4) {
      const T* corner = start + from.columns.offset(column);
      for (int i = 0; i < 4; i += hn::MaxLanes(tag), to += 4 * hn::MaxLanes(tag)) {
        hn::StoreInterleaved4(hn::LoadU(tag, corner + i), hn::LoadU(tag, corner + stride + i),
                              hn::LoadU(tag, corner + 2 * stride + i),
                              hn::LoadU(tag, corner + 3 * stride + i), tag, to);
      }
    }
  }
}

MatrixView by_rows(const MatrixView& input, std::vector<std::uint16_t>& scratch) {
  if (input.columns.has_runs_of(4)) return input;
  scratch.resize(std::max<std::size_t>(scratch.size(), input.rows.count * input.columns.count));
  if (size_of(input.dtype) == 2) {
    copy_across(input, scratch.data());
  } else {
    copy_across(input, reinterpret_cast<std::uint8_t*>(scratch.data()));
  }
  return MatrixView::blocked(scratch.data(), input.dtype, input.rows.count, input.columns.count, 4,
                             4);
}

/// The columns of `c` have runs of 4.
void multiply_by_rows(MatrixView a, MatrixView b, MatrixView c, ProductModes modes) {
  thread_local std::vector<std::uint16_t> left, right;
  a = by_rows(a, left);
  b = by_rows(b, right);
  const std::int64_t padded_columns = hwy::RoundUpTo(b.columns.count, tile_columns);
  const Packed packed = room_for(a, padded_columns);
  if (a.dtype == DType::bf16) {
    pack_left<std::uint16_t>(a, packed);
    pack_right<std::uint16_t>(b, packed, padded_columns);
    if (modes.through_bfp16) convert_to_bfp16(packed, a.rows.count, padded_columns);
    if (c.dtype == DType::f32) return multiply_into<float>(packed, c, modes);
    return multiply_into<std::uint16_t>(packed, c, modes);
  }
  if (a.dtype == DType::i8) pack_left<std::int8_t>(a, packed);
  if (a.dtype == DType::u8) pack_left<std::uint8_t>(a, packed);
  if (a.dtype == DType::i16) pack_left<std::int16_t>(a, packed);
  if (b.dtype == DType::i8) pack_right<std::int8_t>(b, packed, padded_columns);
  if (b.dtype == DType::i16) pack_right<std::int16_t>(b, packed, padded_columns);
  if (c.dtype == DType::i8) multiply_into<std::int8_t>(packed, c, modes);
  if (c.dtype == DType::i16) multiply_into<std::int16_t>(packed, c, modes);
  if (c.dtype == DType::i32) multiply_into<std::int32_t>(packed, c, modes);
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
  if (c.rows.count == 0 || c.columns.count == 0 || a.columns.count == 0) return;
  const auto multiply = IRONSAND_DISPATCHER(multiply_by_rows);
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
