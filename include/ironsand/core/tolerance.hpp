#pragma once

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
  static Tolerance exact() { return {}; }
  static Tolerance bf16_ulps(std::int64_t steps = 1, std::optional<double> atol = {}) {
    return {.atol = atol, .ulps = steps};
  }
  static Tolerance relative(double rtol = 0.128, std::optional<double> atol = {}) {
    return {.rtol = rtol, .atol = atol};
  }
  /// Integers that differ by at most `steps`.
  static Tolerance lsb(std::int64_t steps = 1) {
    return relative(0, static_cast<double>(steps) + 0.5);
  }
  static Tolerance bounded(ErrorBound bound) { return {.bound = std::move(bound)}; }
  static Tolerance default_for(DType dtype);

  /// "exact", "ulps", "relative" or "bound".
  std::string_view kind() const;
  /// Throws if the limits are negative or contradict each other.
  void validate(Location where = {}) const;

  /// Admits `|a - e| < rtol * (|a| + |e|)`.
  std::optional<double> rtol = {};
  /// Admits `|a - e| < atol`.
  std::optional<double> atol = {};
  /// Admits this many bf16 steps from `e` rounded to bf16.
  std::optional<std::int64_t> ulps = {};
  /// Also admits this fraction of the largest finite `|e|`.
  std::optional<double> range_frac = {};
  /// The share of elements that may miss. A NaN or an infinity never may.
  double max_mismatch_frac = 0;
  std::string note = {};
  ErrorBound bound = {};
};

struct Verdict {
  bool ok = false;
  std::int64_t n_checked = 0;
  std::int64_t n_mismatch = 0;
  double max_abs_err = 0;
  /// Only under a tolerance in ulps.
  std::optional<std::int64_t> max_ulp_err = {};
  std::optional<std::int64_t> first_bad_index = {};
  /// "ok", or how many elements missed, the first of them and the largest error.
  std::string detail = {};

  explicit operator bool() const { return ok; }
};

struct CompareOptions {
  /// `range_frac` measures the range along this axis, and not over the whole tensor.
  std::optional<int> range_axis = {};
  /// What `Tolerance::bound` gave for the inputs.
  Tensor bound = {};
};

/// Judges `actual`, by default under the tolerance of its dtype. Different shapes fail.
Verdict compare(const Tensor& actual, const Tensor& expected,
                const std::optional<Tolerance>& tolerance = {}, const CompareOptions& options = {},
                Location where = {});

/// The steps from one value to the other. The two zeros are one point.
std::int32_t ulp_distance(bf16 a, bf16 b);

}  // namespace ironsand
