#pragma once

#include <cstdint>
#include <vector>

#include "ironsand/core/type.hpp"

namespace ironsand {

/// One level of a walk over memory, in elements.
struct Dim {
  std::int64_t size;
  std::int64_t stride;
  bool operator==(const Dim&) const = default;
};

/// Outermost first: the walk visits `sum(index * stride)`, with the last index moving fastest.
using Dims = std::vector<Dim>;

/// A walk that starts `offset` elements into a tensor.
struct AccessPattern {
  std::int64_t offset = 0;
  Dims dims = {};

  /// `count` consecutive elements.
  static AccessPattern run(std::int64_t offset, std::int64_t count) {
    return {offset, {{count, 1}}};
  }

  /// How many visits the walk makes.
  std::int64_t elements() const;
  /// Every offset visited, in order.
  std::vector<std::int64_t> offsets() const;
  bool operator==(const AccessPattern&) const = default;
};

}  // namespace ironsand
