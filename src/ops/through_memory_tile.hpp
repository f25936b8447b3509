#pragma once

// Operators that only move data need no core.
// They send it from a shim through a memory tile and back, along the path that this file makes.

#include <algorithm>
#include <cstdint>
#include <string>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// A way from host memory to host memory that uses no core.
struct ThroughMemoryTile {
  static constexpr std::int64_t largest_object_bytes = 64 << 10;

  /// The largest object of whole words that divides `elements`, which are whole words too.
  static std::int64_t object_for(std::int64_t elements, DType dtype) {
    const std::int64_t width = size_of(dtype);
    std::int64_t object = std::min(elements, largest_object_bytes / width);
    while (object > 1 && (elements % object != 0 || object * width % 4 != 0)) --object;
    return object;
  }

  ThroughMemoryTile(const Type& object, std::int64_t lane)
      : in(object, {.name = "in_" + std::to_string(lane)}), out(in.cons().forward()) {}

  void move(const Array& source, const TransferPattern& from, const Array& target,
            const TransferPattern& to, const TaskGroup& group) const {
    in.prod().fill(source, {.pattern = from, .group = group});
    out.cons().drain(target, {.pattern = to, .wait = true, .group = group});
  }

  ObjectFifo in;
  ObjectFifo out;
};

}  // namespace ironsand
