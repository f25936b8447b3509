#pragma once

/// @file
/// Access patterns, which give the order in which a transfer visits the elements of a tensor.

#include <cstdint>
#include <vector>

#include "ironsand/core/type.hpp"

namespace ironsand {

/// One dimension of an access pattern. It acts as one loop in a nest of loops over memory.
struct Dim {
  /// How many steps the loop takes.
  std::int64_t size;
  /// The distance from one step to the next, in elements.
  std::int64_t stride;
  /// Two dimensions are equal if their sizes and their strides are.
  bool operator==(const Dim&) const = default;
};

/// The dimensions of a pattern, outermost first. The pattern visits `sum(index * stride)`, with the
/// last index moving fastest.
using Dims = std::vector<Dim>;

/// An order in which to visit the elements of a tensor, given as a start and a nest of loops.
struct AccessPattern {
  /// The flat index of the first element that is visited.
  std::int64_t offset = 0;
  /// The loops, outermost first. With none, the pattern visits one element.
  Dims dims = {};

  /// Returns the pattern that visits `count` consecutive elements, starting at `offset`.
  static AccessPattern run(std::int64_t offset, std::int64_t count) {
    return {offset, {{count, 1}}};
  }

  /// Returns the number of visits. An element that is visited twice counts twice.
  std::int64_t elements() const;
  /// Returns the flat index of every visit, in order.
  std::vector<std::int64_t> offsets() const;
  /// Compares the offsets and dimensions as they are written. Use `same_visits` to compare the
  /// visits that they make.
  bool operator==(const AccessPattern&) const = default;
};

}  // namespace ironsand
