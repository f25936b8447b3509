#pragma once

/// @file
/// Comparison of a result with its expected values, within a tolerance.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace ironsand {

/// Gives, from an operator's inputs, the largest error allowed in each element of its output.
using ErrorBound = std::function<Tensor(const std::vector<Tensor>& inputs)>;

/// How far an actual value `a` may be from the expected `e`. With no limit set, they must be equal.
struct Tolerance {
  /// Returns the tolerance that admits only equal values.
  static Tolerance exact() { return {}; }
  /// Returns a tolerance for bfloat16 results that admits `steps` representable values either way,
  /// and also any error below `atol`.
  static Tolerance bf16_ulps(std::int64_t steps = 1, std::optional<double> atol = {}) {
    return {.atol = atol, .ulps = steps};
  }
  /// Returns a tolerance that admits an error below `rtol * (|a| + |e|)`, or below `atol`.
  static Tolerance relative(double rtol = 0.128, std::optional<double> atol = {}) {
    return {.rtol = rtol, .atol = atol};
  }
  /// Returns a tolerance that admits integers which differ by at most `steps`.
  static Tolerance lsb(std::int64_t steps = 1) {
    return relative(0, static_cast<double>(steps) + 0.5);
  }
  /// Returns a tolerance for floats in which each element has its own limit, which `bound` computes
  /// from the inputs.
  static Tolerance bounded(ErrorBound bound) { return {.bound = std::move(bound)}; }
  /// Returns the tolerance that is used when none is given. It is exact for integers, and otherwise
  /// relative: 1e-4 for float32 and float64, 1e-2 for float16, and 0.128 for bfloat16.
  static Tolerance default_for(DType dtype);

  /// Returns which limit applies: "exact", "ulps", "relative" or "bound".
  std::string_view kind() const;
  /// Throws if the limits are negative or contradict each other.
  void validate(Location where = {}) const;

  /// Admits `|a - e| < rtol * (|a| + |e|)`.
  std::optional<double> rtol = {};
  /// Admits `|a - e| < atol`.
  std::optional<double> atol = {};
  /// Admits a bfloat16 result at most this many representable values away from `e` rounded to
  /// bfloat16.
  std::optional<std::int64_t> ulps = {};
  /// Also admits this fraction of the largest finite `|e|`.
  std::optional<double> range_frac = {};
  /// The fraction of the elements, from 0 to 1, that may lie outside the limits. A NaN or an
  /// infinity that does not match always fails.
  double max_mismatch_frac = 0;
  /// Says why the tolerance is what it is. The text is added to the detail of a failure.
  std::string note = {};
  /// Computes a limit for each element. It cannot be combined with `rtol`, `atol`, `ulps` or
  /// `range_frac`.
  ErrorBound bound = {};
};

/// What `compare` found: whether the result passes, and how far off it is.
struct Verdict {
  /// True if the shapes are the same and no more elements miss than the tolerance allows.
  bool ok = false;
  /// How many elements were compared. It is 0 if the shapes differ.
  std::int64_t n_checked = 0;
  /// How many elements lie outside the tolerance.
  std::int64_t n_mismatch = 0;
  /// The largest difference between two finite values, whether or not it was admitted.
  double max_abs_err = 0;
  /// The largest distance in representable bfloat16 values. It is set only under a tolerance in
  /// ulps.
  std::optional<std::int64_t> max_ulp_err = {};
  /// The flat index of the first element outside the tolerance, if there is one.
  std::optional<std::int64_t> first_bad_index = {};
  /// The text "ok", or else how many elements missed, the first of them and the largest error.
  std::string detail = {};

  /// Returns `ok`, so that a verdict can be the condition of an `if`.
  explicit operator bool() const { return ok; }
};

/// What some tolerances need to know beyond the two tensors.
struct CompareOptions {
  /// Makes `Tolerance::range_frac` measure the range of each line along this axis, and not of the
  /// whole tensor. A negative axis counts from the last.
  std::optional<int> range_axis = {};
  /// The limits that `Tolerance::bound` gave for the inputs: one for each element, or one for all.
  Tensor bound = {};
};

/// Compares each element of `actual` with that of `expected`, by default under the tolerance for
/// the dtype of `actual`. Different shapes give a failing verdict. Throws if the tolerance does not
/// suit the dtype.
Verdict compare(const Tensor& actual, const Tensor& expected,
                const std::optional<Tolerance>& tolerance = {}, const CompareOptions& options = {},
                Location where = {});

/// Counts the steps between neighbouring bfloat16 values that lead from `a` to `b`. Plus and minus
/// zero count as one value.
std::int32_t ulp_distance(bf16 a, bf16 b);

}  // namespace ironsand
