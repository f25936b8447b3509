// The matrix product takes matrices that are plain, in blocks or transposed. This header reads and
// writes vectors of their rows, and brings the awkward layouts into simple ones. Included once for
// each target.

#if defined(IRONSAND_LAYOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef IRONSAND_LAYOUT_INL_H
#undef IRONSAND_LAYOUT_INL_H
#else
#define IRONSAND_LAYOUT_INL_H
#endif

#include <algorithm>
#include <vector>

#include "kernels/simd/gemm.hpp"
#include "kernels/simd/integer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ironsand::builtin::HWY_NAMESPACE {

/// A vector from pieces of `run` elements, of which piece `i` starts at `place(i)`.
template <int run, class Tag, class Place>
HWY_INLINE hn::Vec<Tag> load_pieces(Tag tag, const Place& place, int first = 0) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(Tag()) > run) {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_pieces<run>(half, place, first + hn::MaxLanes(half) / run),
                       load_pieces<run>(half, place, first));
  }
#endif
  return hn::LoadU(tag, place(first));
}

/// The reverse of `load_pieces`. Of several pieces that have one place, the first is what stays.
template <int run, class Tag, class Place>
HWY_INLINE void store_pieces(hn::Vec<Tag> values, Tag tag, const Place& place, int first = 0) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(Tag()) > run) {
    const hn::Half<Tag> half;
    store_pieces<run>(hn::UpperHalf(half, values), half, place, first + hn::MaxLanes(half) / run);
    return store_pieces<run>(hn::LowerHalf(half, values), half, place, first);
  }
#endif
  hn::StoreU(values, tag, place(first));
}

/// Where one vector of columns lies in a row, as runs of `run` elements. Runs past the last column
/// repeat the last run, so that a vector at the edge needs no other code. What is computed for them
/// is overwritten.
template <int run>
class ColumnRuns {
 public:
  ColumnRuns() = default;
  HWY_INLINE ColumnRuns(const MatrixAxis& columns, std::int64_t first) {
    IRONSAND_UNROLLED for (int i = 0; i < lanes / run; ++i) offsets_[i] =
        columns.offset(std::min(first + run * i, columns.count - run));
  }
  /// For a whole vector of a plain row.
  HWY_INLINE explicit ColumnRuns(std::int64_t first) {
    IRONSAND_UNROLLED for (int i = 0; i < lanes / run; ++i) offsets_[i] = first + run * i;
  }

  template <class T>
  HWY_INLINE auto load(const T* row) const {
    return load_pieces<run>(hn::Rebind<T, FloatTag>(), [&](int i) { return row + offsets_[i]; });
  }

  template <class T, class Vector>
  HWY_INLINE void store(Vector values, T* row) const {
    store_pieces<run>(values, hn::Rebind<T, FloatTag>(), [&](int i) { return row + offsets_[i]; });
  }

 private:
  std::int64_t offsets_[lanes / run];
};

/// Every matrix has runs of this length, and most have runs of half a vector.
constexpr int shortest_run = std::min<int>(lanes, 4),
              half_run = std::max<int>(lanes / 2, shortest_run);

template <class T>
HWY_INLINE T* row_of(const MatrixView& matrix, std::int64_t row) {
  return reinterpret_cast<T*>(matrix.data) + matrix.rows.offset(row);
}

/// Memory that a thread keeps from one product to the next.
class Scratch {
 public:
  /// Room for `count` elements and one vector more, aligned for any vector.
  template <class T>
  T* take(std::int64_t count) {
    const std::size_t needed = count * sizeof(T) / sizeof(Line) + 2;
    if (lines_.size() < needed) lines_.resize(needed);
    return reinterpret_cast<T*>(lines_.data());
  }

 private:
  struct alignas(64) Line {
    std::byte bytes[64];
  };
  std::vector<Line> lines_;
};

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

/// The same matrix with runs of 4 along its rows, in `scratch` if it has to be copied.
inline MatrixView by_rows(const MatrixView& matrix, Scratch& scratch) {
  if (matrix.columns.has_runs_of(4)) return matrix;
  auto* copy = scratch.take<std::uint16_t>(matrix.rows.count * matrix.columns.count);
  if (size_of(matrix.dtype) == 2) {
    copy_across(matrix, copy);
  } else {
    copy_across(matrix, reinterpret_cast<std::uint8_t*>(copy));
  }
  return MatrixView::blocked(copy, matrix.dtype, matrix.rows.count, matrix.columns.count, 4, 4);
}

/// A row-major copy of a matrix that has runs of 4 along its rows.
template <class T>
MatrixView copy_plain(const MatrixView matrix, Scratch& scratch) {
  T* const copy = scratch.take<T>(matrix.rows.count * matrix.columns.count);
  T* to = copy;
  for (std::int64_t row = 0; row < matrix.rows.count; ++row) {
    const T* from = row_of<T>(matrix, row);
    for (std::int64_t column = 0; column < matrix.columns.count; column += 4, to += 4)
      std::memcpy(to, from + matrix.columns.offset(column), 4 * sizeof(T));
  }
  return MatrixView::plain(copy, matrix.dtype, matrix.rows.count, matrix.columns.count);
}

}  // namespace ironsand::builtin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
