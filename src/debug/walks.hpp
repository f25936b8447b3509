#pragma once

// A descriptor maps each position in its stream to a byte of memory. These two functions give that
// map and its inverse, without walking there.

#include <cstdint>
#include <optional>

#include "compile/descriptor.hpp"

namespace ironsand::debug {

/// Counted from where the descriptor starts. Nothing for a byte of padding.
std::optional<std::int64_t> offset_at(const EncodedDescriptor& descriptor, std::int64_t position);

/// The last position in `[from, to)` at which the walk comes to the offset, if it does.
std::optional<std::int64_t> last_visit(const Walk& walk, std::int64_t offset, std::int64_t from,
                                       std::int64_t to);

}  // namespace ironsand::debug
