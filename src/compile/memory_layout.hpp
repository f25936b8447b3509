#pragma once

// Where the buffers of one tile go. This is the arithmetic of the device compiler's two allocation
// schemes, apart from any design, so that a cure can be tried before it is offered.

#include <cstdint>
#include <optional>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

struct MemoryRequest {
  struct Block {
    std::int64_t bytes;
    /// Set if the user has fixed it.
    std::optional<std::int64_t> address = {};
    /// Set if the user has chosen only the bank.
    std::optional<int> bank = {};
  };

  TileKind kind;
  ir::AllocationScheme scheme = ir::AllocationScheme::automatic;
  /// The stack lies at address 0.
  std::int64_t stack_bytes = 0;
  /// In the order of their declaration.
  std::vector<Block> blocks = {};

  std::int64_t capacity() const { return limits_of(kind).memory_bytes; }
  std::int64_t bank_bytes() const;
};

/// Why the device's compiler refuses a layout.
struct LayoutFault {
  enum class Cause {
    misaligned,
    inside_stack,
    overlaps_other,
    outside_memory,
    fits_no_bank,     ///< Only with the bank-aware scheme.
    crosses_bank,     ///< The same.
    stack_over_bank,  ///< The same. It has no block.
  };

  Cause cause;
  int block = ir::none;
  int other = ir::none;
};

struct MemoryLayout {
  /// One for each block.
  std::vector<std::int64_t> addresses;
  std::optional<LayoutFault> fault = {};
};

/// The addresses that the device's compiler chooses, and what it then finds wrong with them.
MemoryLayout lay_out_as_device(const MemoryRequest& request);

/// Puts each block in the first gap that holds it, which fits more than either scheme does. A fixed
/// address need only be a multiple of a word.
MemoryLayout lay_out_first_fit(const MemoryRequest& request);

}  // namespace ironsand
