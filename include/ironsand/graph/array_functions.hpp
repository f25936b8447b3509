#pragma once

/// @file
/// NumPy's functions of arrays, as steps of a graph. Call them in a graph's body. No other header
/// includes this one, since its names are common ones.

#include <vector>

#include "ironsand/graph/step.hpp"

namespace ironsand {

/// Which axes a reduction goes over. `{{-1}}` means the last axis, and `{}` means all of them.
struct Over {
  /// Their numbers, with negative ones counting from the last. An empty list means all.
  std::vector<int> axes = {};
  /// Keeps each reduced axis in the result, with a length of 1.
  bool keepdims = false;
};

/// Records the total along some axes. It adds in float32 and rounds once. A bounded axis counts
/// only as far as its bound.
Handle sum(const Handle& x, const Over& over = {}, Location where = {});
/// Records the same total as `sum`, divided by the number of elements before it is rounded.
Handle mean(const Handle& x, const Over& over = {}, Location where = {});
/// Records the greatest value along some axes. The result is NaN where any of the values is.
Handle max(const Handle& x, const Over& over = {}, Location where = {});

/// Records e raised to the power of each element.
inline Handle exp(const Handle& x, Location where = {}) { return step("Exp", {x}, {}, where); }
/// Records the square root of each element.
inline Handle sqrt(const Handle& x, Location where = {}) { return step("Sqrt", {x}, {}, where); }
/// Records each element of `base` raised to `exponent`. The two sides broadcast, as those of `+`
/// do.
Handle power(const Term& base, const Term& exponent);

/// Records a conversion of each element to `dtype`. A float rounds to nearest, or toward zero if it
/// becomes an integer. An integer that does not fit wraps.
Handle astype(const Handle& x, DType dtype, Location where = {});

/// Records copies that lay the parts end to end along `axis`. Throws unless they agree in their
/// dtypes, their other axes and their bounds.
Handle concatenate(const std::vector<Handle>& parts, int axis = 0, Location where = {});

}  // namespace ironsand
