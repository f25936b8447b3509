#pragma once

/// @file
/// Lookup tables, and functions that are approximated by straight segments from a table.
///
/// A table must be laid out so that the device can read four entries at once. There are two copies
/// of it, and in each one every group of bytes appears twice in a row. A group is 16 bytes on NPU1,
/// and 32 on NPU2.

#include "convert.hpp"
#include "multiply.hpp"

namespace aie {
namespace detail {

class doubled_table {
 public:
  /// NPU1's groups are of 16 bytes, and NPU2's of 32. A table for NPU1 is read rightly for NPU2
  /// too, though the device would not. `bytes` is the size of the entries, each counted once.
  IRONSAND_ALWAYS_INLINE doubled_table(const void* start, [[maybe_unused]] const void* other_copy,
                                       unsigned bytes)
      : start_(static_cast<const char*>(start)), group_(is_npu2 && !repeats(16, bytes) ? 32 : 16) {
    IRONSAND_HAZARD_IF(!repeats(is_npu2 ? 32 : 16, bytes),
                       "uses a lookup table that is not in the device's layout",
                       is_npu2
                           ? "on NPU2 each group of 256 bits must appear twice in a row; groups "
                             "of 128 are NPU1's layout, and give wrong entries"
                           : "on NPU1 each group of 128 bits must appear twice in a row; groups "
                             "of 256 are NPU2's layout, and give wrong entries")
    IRONSAND_HAZARD_IF(__builtin_memcmp(start, other_copy, size_t{2} * bytes) != 0,
                       "uses a lookup table whose two copies differ",
                       "the device reads half of the lanes from each copy; give both the same "
                       "entries")
  }

  template <class Entry>
  IRONSAND_ALWAYS_INLINE Entry at(unsigned index) const {
    const unsigned offset = index * sizeof(Entry);
    Entry entry;
    __builtin_memcpy(static_cast<void*>(&entry), start_ + 2 * offset - (offset & (group_ - 1)),
                     sizeof entry);
    return entry;
  }

 private:
  bool repeats(unsigned group, unsigned bytes) const {
    for (unsigned at = 0; at + group <= bytes; at += group) {
      if (__builtin_memcmp(start_ + 2 * at, start_ + 2 * at + group, group) != 0) return false;
    }
    return true;
  }

  const char* start_;
  unsigned group_;
};

constexpr unsigned clamp_index(int64_t index, unsigned count) {
  return index < 0 ? 0 : index < count ? static_cast<unsigned>(index) : count - 1;
}

}  // namespace detail

/// What a lookup does with an index that lies outside its table.
enum class lut_oor_policy {
  saturate,  ///< It takes the first or the last entry.
  truncate,  ///< It keeps the index's low bits, for a table whose length is a power of two.
};

/// Says where a table lies and how long it is. It does not own the memory. `ParallelAccesses` must
/// be 4.
template <unsigned ParallelAccesses, class OffsetType, class SlopeType = OffsetType>
struct lut {
  static_assert(ParallelAccesses == 4, "only tables for four parallel accesses are modelled");
  /// What a plain table holds, or what a segment adds in `linear_approx`.
  using offset_type = OffsetType;
  /// What a segment multiplies its input by in `linear_approx`.
  using slope_type = SlopeType;

  /// Describes a table from its two copies, which must hold the same entries.
  lut(unsigned entry_count, const void* copy_ab, const void* copy_cd)
      : entries(entry_count), copies{copy_ab, copy_cd} {}

  /// The length of the table, with each value counted once.
  unsigned entries;
  /// The start of each copy. The device reads half of the lanes from each.
  const void* copies[2];
};

/// Looks up a whole vector of keys in a table. Each key gives the entry
/// `(key >> step_bits) + bias`. The device narrows a key to an address in the core's rounding mode,
/// so a key just under a step can round up to the next entry.
template <class Key, class Table, lut_oor_policy policy = lut_oor_policy::saturate>
class parallel_lookup {
  using value = typename Table::offset_type;
  // A byte is stored in two.
  using entry = std::conditional_t<sizeof(value) == 1, int16, value>;

 public:
  /// Prepares lookups in `table`. `step_bits` is how many low bits of a key are dropped, and `bias`
  /// is the index for a key of 0.
  IRONSAND_ALWAYS_INLINE parallel_lookup(const Table& table, unsigned step_bits = 0,
                                         unsigned bias = 0)
      : table_(table.copies[0], table.copies[1], table.entries * sizeof(entry)),
        entries_(table.entries),
        step_bits_(step_bits),
        bias_(static_cast<int>(bias)) {}

  /// Returns the entry for each key, or only for the first `Wanted` keys. The device takes at most
  /// 32 keys and gives at most 512 bits.
  template <unsigned Wanted = 0, unsigned N>
  IRONSAND_ALWAYS_INLINE auto fetch(const vector<Key, N>& keys) const {
    vector<value, Wanted != 0 ? Wanted : N> values;
    detail::count_lookup(values.size());
    IRONSAND_REFUSE_IF(many_keys, N > 32 || sizeof values > 64);
    constexpr unsigned address_bits = sizeof(entry) == 2 ? 2 : sizeof(entry) == 4 ? 3 : 4;
    auto steps = detail::convert<int64_t>(detail::lanes(keys));
    steps = step_bits_ > address_bits
                ? detail::shift_and_round(steps, step_bits_ - address_bits) >> address_bits
                : steps >> step_bits_;
    for (unsigned i = 0; i < values.size(); ++i) {
      const int index = static_cast<int>(steps[i]) + bias_;
      values[i] = value(table_.at<entry>(policy == lut_oor_policy::truncate
                                             ? index & (entries_ - 1)
                                             : detail::clamp_index(index, entries_)));
    }
    return values;
  }

 private:
  detail::doubled_table table_;
  unsigned entries_;
  unsigned step_bits_;
  int bias_;
};

/// Approximates a function by straight segments, each stored as a slope and then an offset. An
/// input `x` uses the segment `x / 2^step_bits + bias`, or the nearest one if that is outside the
/// table.
///
/// For a bfloat16 the result is `slope * x + offset`. For an integer the slope multiplies only the
/// low `step_bits` bits of `x`, and the offset is shifted left by `offset_shift`.
template <class T, class Table>
class linear_approx {
  using part = typename Table::offset_type;
  using slope_type = typename Table::slope_type;
  struct segment {
    part slope;
    part offset;
  };
  static constexpr bool is_float = std::is_same_v<T, bfloat16>;
  using tag =
      std::conditional_t<is_float, accfloat, std::conditional_t<sizeof(T) == 1, acc32, acc64>>;

 public:
  /// Prepares to use the segments in `table`, each of which covers `2^step_bits` of the input.
  /// `bias` is the index of the one that starts at 0.
  IRONSAND_ALWAYS_INLINE linear_approx(const Table& table, int step_bits, int bias = 0,
                                       int offset_shift = 0)
      : table_(table.copies[0], table.copies[1], table.entries * sizeof(segment)),
        entries_(table.entries),
        step_bits_(step_bits),
        bias_(bias),
        offset_shift_(offset_shift) {}

  /// Returns the approximation for each lane of `x`, in an accumulator.
  template <unsigned N>
  IRONSAND_ALWAYS_INLINE accum<tag, N> compute(const vector<T, N>& x) const {
    vector<int32, N> steps;
    vector<T, N> within = x;
    if constexpr (is_float) {
      steps = to_fixed<int32>(x, -step_bits_);
    } else {
      steps = detail::from_lanes<vector<int32, N>>(detail::convert<int32>(detail::lanes(x)) >>
                                                   step_bits_);
      within = bit_and(T((1 << step_bits_) - 1), x);
    }
    detail::count_lookup(2 * N);
    vector<slope_type, N> slopes;
    vector<part, N> offsets;
    for (unsigned i = 0; i < N; ++i) {
      const auto found =
          table_.at<segment>(detail::clamp_index(int64_t{steps.get(i)} + bias_, entries_));
      offsets[i] = found.offset;
      if constexpr (is_float) {
        slopes[i] = detail::bits_as<slope_type>(uint16(detail::bits_as<uint32>(found.slope) >> 16));
      } else {
        slopes[i] = found.slope;
      }
    }
    return mac(accum<tag, N>(offsets, offset_shift_), slopes, within);
  }

 private:
  detail::doubled_table table_;
  unsigned entries_;
  int step_bits_;
  int bias_;
  int offset_shift_;
};

}  // namespace aie
