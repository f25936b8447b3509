#pragma once

// The operations that a vectorised loop is made of. Each works on rows of lanes, where a lane holds
// the value of one pass.

#include <cstddef>
#include <cstdint>

#include "ironsand/design/value.hpp"

namespace ironsand::machine {

/// One operation over rows of lanes. The output overlaps neither input.
using VectorOp = void (*)(std::byte* out, const std::byte* left, const std::byte* right,
                          std::int64_t lanes);

/// Calls `action` with a value of the unsigned type of that size.
template <class Action>
auto with_unsigned(std::int64_t bytes, const Action& action) {
  if (bytes == 1) return action(std::uint8_t{});
  if (bytes == 2) return action(std::uint16_t{});
  return bytes == 4 ? action(std::uint32_t{}) : action(std::uint64_t{});
}

// For the operations that `vectorize_loop` admits.
VectorOp binary_lanes(BinaryOp op, DType dtype);
VectorOp cast_lanes(DType from, DType to);

/// Strides count elements of `bytes` bytes; a stride of 0 repeats one.
void copy_lanes(std::byte* to, std::int64_t to_stride, const std::byte* from,
                std::int64_t from_stride, std::int64_t lanes, std::int64_t bytes);

}  // namespace ironsand::machine
