#pragma once

// A task's pattern can be larger than a descriptor's fields, and the device's compiler then tries
// to split it. This predicts what comes of that, and finds patterns that need no splitting.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

/// The four dimensions of a task's descriptor, on one kind of tile.
struct TaskPattern {
  /// What keeps a pattern out of one descriptor.
  enum class Misfit {
    none,
    partial_words,  ///< The innermost run, or a stride, is not whole words.
    stride,         ///< A stride is too long, or is 0 below the outermost dimension.
    innermost_size,
    second_size,
    outermost_size,
  };

  TileKind tile;
  std::int64_t element_bytes;
  /// Innermost first. The last is stepped from one run of the task to the next.
  std::array<Dim, 4> dims;

  /// Empty unless the descriptor has a pattern of plausible numbers. `registers` has the values
  /// that the sequence has computed; without it, every number must be fixed.
  static std::optional<TaskPattern> of(const ir::Design& design, const ir::ConfigureTask& task,
                                       const ir::Descriptor& descriptor,
                                       const Scalar* registers = nullptr);

  /// Whether the three inner dimensions are one run of consecutive elements.
  bool is_contiguous() const;
  /// A single run is given by its length alone, so the limits on sizes do not apply to it.
  Misfit misfit(bool as_single_run) const;
  /// The largest innermost size, in elements.
  std::int64_t max_innermost() const;
};

/// The descriptors that the device's compiler makes of one pattern.
struct SplitPattern {
  std::int64_t descriptors;
  /// The largest outermost size among them, and the largest whose stride is not 0.
  std::int64_t most_repeats, most_steps;
};

/// Empty if that compiler finds no way, or needs more descriptors than the tile has.
std::optional<SplitPattern> split_as_device(const TaskPattern& pattern);

/// How many times the task's outermost dimension may step. It is more than a descriptor can for a
/// `dma_memcpy_nd` that becomes several transfers.
std::int64_t max_outermost_steps(const ir::Design& design, const ir::ConfigureTask& task);

/// A walk as a list of fills or drains that each fit one descriptor as they stand. Made in order,
/// they visit the same elements in the same order. Most walks need only one.
class FittingTransfers {
 public:
  /// The walk may have any number of dimensions. Its runs and strides must be whole words.
  FittingTransfers(const AccessPattern& walk, std::int64_t element_bytes,
                   TileKind tile = TileKind::shim);

  std::int64_t size() const;
  /// It has four dimensions.
  AccessPattern operator[](std::int64_t index) const;

 private:
  std::int64_t offset_;
  /// Innermost first: three within a descriptor, one that is dealt out 64 steps to a transfer, and
  /// any more that take a transfer for each step.
  Dims dims_;
};

}  // namespace ironsand
