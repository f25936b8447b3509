// Before a product, both factors are packed into the words that its multiplier takes. The left one
// keeps its layout, and the right one is put in the order in which a tile of sums reads it.
// Included once for each target.

#if defined(IRONSAND_PACKING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_PACKING_INL_H
#undef IRONSAND_PACKING_INL_H
#else
#define IRONSAND_PACKING_INL_H
#endif

#include "kernels/simd/layout-inl.h"
#include "kernels/simd/multipliers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

/// A tile of sums is at most this many vectors wide. AVX2 has half the registers of the others.
constexpr int tile_vectors = lanes == 8 ? 2 : 4;
constexpr std::int64_t tile_columns = tile_vectors * lanes;

struct Packed {
  /// Words along the inner dimension.
  std::int64_t steps;
  /// The word of a row and a step is at `a[a_rows[row] + a_steps[step]]`.
  std::int32_t* a;
  std::int32_t *a_rows, *a_steps;
  /// As `[panel][step][tile_columns]`, with `panel_steps()` in each panel.
  std::int32_t* b;
  /// For each column, what its sums must start lower by. Null for nothing.
  std::int32_t* excess = nullptr;
  /// Whether `a_steps[step]` is `step`.
  bool is_in_order = false;

  std::int32_t* b_column(std::int64_t column) const {
    return b + column / tile_columns * tile_columns * panel_steps() + column % tile_columns;
  }
  /// A transposed factor is packed eight values at a time, whatever the depth.
  std::int64_t panel_steps() const { return (steps + 7) / 8 * 8; }
};

/// How many elements lie from the first of a matrix to its last.
inline std::int64_t extent_of(const MatrixView& matrix) {
  return matrix.rows.offset(matrix.rows.count - 1) +
         matrix.columns.offset(matrix.columns.count - 1) + 1;
}

/// `a` has no gaps, so one pass over its memory converts it, whatever its layout.
template <class Multiplier, class T>
HWY_INLINE void pack_left(const MatrixView a, const Packed packed) {
  constexpr std::int64_t values = Multiplier::values, together = lanes * values;
  const std::int64_t count = a.rows.count * a.columns.count;
  const T* from = reinterpret_cast<const T*>(a.data);
  std::int64_t i = 0;
  _Pragma("GCC unroll 4") for (; i + together <= count; i += together) {
    hn::Store(Multiplier::left_words(from + i), IntTag(), packed.a + i / values);
  }
  if (i < count) {
    T rest[together] = {};
    std::memcpy(rest, from + i, (count - i) * sizeof(T));
    hn::Store(Multiplier::left_words(rest), IntTag(), packed.a + i / values);
  }
}

/// Notes where `pack_left` puts each row and step of a matrix with this layout.
template <int values>
HWY_INLINE void index_left(const MatrixView a, const Packed packed) {
  for (std::int64_t row = 0; row < a.rows.count; ++row)
    packed.a_rows[row] = static_cast<std::uint32_t>(a.rows.offset(row)) / values;
  if (packed.is_in_order) {
    for (std::int64_t step = 0; step < packed.steps; step += lanes)
      hn::StoreU(hn::Iota(IntTag(), step), IntTag(), packed.a_steps + step);
    return;
  }
  for (std::int64_t step = 0; step < packed.steps; ++step)
    packed.a_steps[step] = static_cast<std::uint32_t>(a.columns.offset(step * values)) / values;
}

/// `b` has runs of `run` along its rows, and a multiple of 4 rows.
template <class Multiplier, class T, int run>
HWY_INLINE void pack_right_runs(const MatrixView b, const Packed packed) {
  constexpr int values = Multiplier::values;
  const std::int64_t stride = b.rows.stride, depth = packed.steps * values;
  const auto height = static_cast<std::int64_t>(b.rows.block);
  for (std::int64_t column = 0; column < b.columns.count; column += lanes) {
    const ColumnRuns<run> columns(b.columns, column);
    std::int32_t* to = packed.b_column(column);
    // Finding a block costs more than using a row, and a block has at least 4.
    for (std::int64_t top = 0; top < depth; top += height) {
      const T* first = row_of<T>(b, top);
      for (std::int64_t left = std::min(height, depth - top); left > 0; left -= 4) {
        IRONSAND_UNROLLED for (int k = 0; k < 4; k += values, to += tile_columns) {
          const auto row = [&](int i) HWY_ATTR {
            return to_int32(IntTag(), columns.load(first + (k + i) * stride));
          };
          hn::Store(Multiplier::right_words(row), IntTag(), to);
        }
        first += 4 * stride;
      }
    }
  }
}

template <class Multiplier, class T>
HWY_NOINLINE void pack_right(const MatrixView& b, const Packed& packed) {
  if (b.columns.has_runs_of(lanes)) return pack_right_runs<Multiplier, T, lanes>(b, packed);
  if (half_run > shortest_run && b.columns.has_runs_of(half_run))
    return pack_right_runs<Multiplier, T, half_run>(b, packed);
  pack_right_runs<Multiplier, T, shortest_run>(b, packed);
}

/// Whether `pack_right_across` can take a right factor of bf16.
inline bool can_pack_across(const MatrixView& b) {
  return lanes >= 4 && b.rows.has_runs_of(8) && b.columns.count % lanes == 0;
}

/// For a bf16 matrix that is stored by columns, as weights and keys are. Its words are there
/// already, and are transposed in squares of 4 x 4.
template <class Multiplier>
HWY_NOINLINE void pack_right_across([[maybe_unused]] const MatrixView b,
                                    [[maybe_unused]] const Packed packed) {
#if HWY_TARGET != HWY_SCALAR
  const WordTag tag;
  const hn::Repartition<std::uint64_t, WordTag> doubles;
  const std::int64_t stride = b.columns.stride;
  for (std::int64_t column = 0; column < b.columns.count; column += lanes) {
    const std::uint16_t* starts[lanes / 4];
    for (int i = 0; i < lanes / 4; ++i)
      starts[i] = reinterpret_cast<std::uint16_t*>(b.data) + b.columns.offset(column + 4 * i);
    std::int32_t* to = packed.b_column(column);
    const auto store = [&](auto bits) HWY_ATTR {
      const Words pairs = hn::BitCast(tag, bits);
      if constexpr (Multiplier::values == 2) {
        hn::Store(Multiplier::swap_halves(pairs), IntTag(), to);
      } else {
        hn::Store(hn::BitCast(IntTag(), hn::ShiftLeft<16>(pairs)), IntTag(), to);
        to += tile_columns;
        hn::Store(hn::BitCast(IntTag(), hn::And(pairs, splat_word(0xffff0000))), IntTag(), to);
      }
      to += tile_columns;
    };
    const auto store_two = [&](Words near, Words far) HWY_ATTR {
      store(hn::InterleaveLower(doubles, hn::BitCast(doubles, near), hn::BitCast(doubles, far)));
      store(hn::InterleaveUpper(doubles, hn::BitCast(doubles, near), hn::BitCast(doubles, far)));
    };
    for (std::int64_t k = 0; k < packed.steps * Multiplier::values; k += 8) {
      const std::int64_t down = b.rows.offset(k);
      const auto every_fourth = [&](int first) HWY_ATTR {
        return load_pieces<4>(tag, [&](int i) {
          return reinterpret_cast<const std::uint32_t*>(starts[i] + first * stride + down);
        });
      };
      const Words w = every_fourth(0), x = every_fourth(1), y = every_fourth(2),
                  z = every_fourth(3);
      store_two(hn::InterleaveLower(tag, w, x), hn::InterleaveLower(tag, y, z));
      store_two(hn::InterleaveUpper(tag, w, x), hn::InterleaveUpper(tag, y, z));
    }
  }
#endif
}

/// Puts `filler` in place of what lies outside `kept` in the last step's words.
inline void mask_left(const Packed& packed, std::int64_t rows, std::uint32_t kept,
                      std::uint32_t filler) {
  for (std::int64_t row = 0; row < rows; ++row) {
    std::int32_t& word = packed.a[packed.a_rows[row] + packed.a_steps[packed.steps - 1]];
    word = static_cast<std::int32_t>((word & kept) | filler);
  }
}

/// Clears what lies outside `kept` in the last step's words.
inline void mask_right(const Packed& packed, std::int64_t columns, std::uint32_t kept) {
  for (std::int64_t column = 0; column < columns; column += lanes) {
    std::int32_t* words = packed.b_column(column) + (packed.steps - 1) * tile_columns;
    hn::Store(hn::And(hn::Load(IntTag(), words), splat_int(kept)), IntTag(), words);
  }
}

/// Rounds 8 values, `stride` apart, to 8-bit mantissas under their largest exponent. `tag` covers
/// neighbouring blocks or, if `stride` is 1, a part of this one.
template <class Tag>
HWY_INLINE void share_exponent(Tag tag, std::int32_t* block, std::int64_t stride) {
  const hn::RebindToSigned<Tag> bits;
  const std::int64_t step = stride == 1 ? hn::MaxLanes(tag) : stride;
  const auto field = hn::Set(bits, 0xff << 23);
  auto exponent = hn::Set(bits, 1 << 23);
  for (std::int64_t i = 0; i < 8 * stride; i += step)
    exponent = hn::Max(exponent, hn::And(hn::LoadU(bits, block + i), field));
  const auto unit = hn::BitCast(tag, stride == 1 ? hn::MaxOfLanes(bits, exponent) : exponent);
  // Adding 1.5 * 2^17 rounds to 64ths, with ties to even.
  const auto shifter = hn::Set(tag, 196608.0F), largest = hn::Set(tag, 127.0F / 64);
  for (std::int64_t i = 0; i < 8 * stride; i += step) {
    const auto word = hn::LoadU(bits, block + i);
    const auto normal = hn::IfThenZeroElse(hn::Eq(hn::And(word, field), hn::Zero(bits)), word);
    const auto rounded =
        hn::Sub(hn::Add(hn::Div(hn::BitCast(tag, normal), unit), shifter), shifter);
    const auto value = hn::Mul(hn::IfThenElse(hn::Gt(rounded, largest), largest, rounded), unit);
    hn::StoreU(hn::BitCast(bits, value), bits, block + i);
  }
}

/// For floats that have runs of 8 along their rows.
inline void left_to_bfp16(const Packed packed, std::int64_t rows) {
  for (std::int64_t i = 0; i < rows * packed.steps; i += 8)
    share_exponent(hn::CappedTag<float, 8>(), packed.a + i, 1);
}

inline void right_to_bfp16(const Packed packed, std::int64_t columns) {
  for (std::int64_t column = 0; column < columns; column += lanes) {
    for (std::int64_t k = 0; k < packed.steps; k += 8)
      share_exponent(FloatTag(), packed.b_column(column) + k * tile_columns, tile_columns);
  }
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
