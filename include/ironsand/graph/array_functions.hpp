#pragma once

// NumPy's functions of arrays, as steps of a graph. No other header includes this one, since its
// names are common ones.

#include <vector>

#include "ironsand/graph/step.hpp"

namespace ironsand {

/// What a reduction goes over: `{{-1}}` is the last axis, and `{}` is all of them.
struct Over {
  std::vector<int> axes = {};
  /// The reduced axes stay, with a length of 1.
  bool keepdims = false;
};

/// It adds in float32, and rounds once. A bounded axis counts only as far as its bound.
Handle sum(const Handle& x, const Over& over = {}, Location where = {});
/// The same sum, divided by the count before it is rounded.
Handle mean(const Handle& x, const Over& over = {}, Location where = {});
/// The greatest value, or NaN if there is one.
Handle max(const Handle& x, const Over& over = {}, Location where = {});

/// e to the power of each element.
inline Handle exp(const Handle& x, Location where = {}) { return step("Exp", {x}, {}, where); }
/// The square root of each element.
inline Handle sqrt(const Handle& x, Location where = {}) { return step("Sqrt", {x}, {}, where); }
/// `base ** exponent`. The two sides broadcast, as those of `+` do.
Handle power(const Term& base, const Term& exponent);

/// A float rounds to nearest, or towards zero for an integer dtype. An integer wraps.
Handle astype(const Handle& x, DType dtype, Location where = {});

/// The parts end to end along `axis`. They must agree in everything else, bounds included.
Handle concatenate(const std::vector<Handle>& parts, int axis = 0, Location where = {});

}  // namespace ironsand
