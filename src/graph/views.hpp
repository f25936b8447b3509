#pragma once

// An operator takes only dense operands of the shapes that it declares. These functions bring other
// handles into that form, recording steps where they have to.

#include <optional>

#include "ironsand/graph/handle.hpp"

namespace ironsand {

/// The handle itself if it is dense, and otherwise a dense copy with the same bounds.
Handle made_dense(const Handle& handle, Location where);

/// `dense`, with the bounds that `model` has.
Handle with_bounds_of(const Handle& model, const Handle& dense, Location where);

/// The shape that both broadcast to by NumPy's rule, if there is one.
std::optional<Shape> common_shape(Shape a, Shape b);

/// `axis` counted from the front. Throws if the handle has no such axis.
int axis_of(const Handle& handle, int axis, Location where);

}  // namespace ironsand
