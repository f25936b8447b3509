#pragma once

// When a deadlock involves a full fifo, a deeper one may cure it. This tries the call again with
// other depths, so that the error can name one that works.

#include <optional>
#include <span>

#include "core/scalar.hpp"
#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"
#include "ironsand/device/options.hpp"

namespace ironsand {

/// Runs the call again, on copies of its tensors, with each of `ends` made deeper in turn. Says
/// which smallest depth lets it finish, if one that fits the device does.
std::optional<Note> find_curing_depth(const ir::Design& design, std::span<const ir::EndId> ends,
                                      std::span<const Tensor> tensors,
                                      std::span<const Scalar> numbers, Options options);

}  // namespace ironsand
