#include "ironsand/core/tolerance.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/fail.hpp"
#include "core/mismatches.hpp"
#include "core/scalar.hpp"

namespace ironsand {
namespace {

Scalar element_as(const Tensor& tensor, std::int64_t index, DType dtype) {
  const DType held = tensor.dtype();
  const Scalar value = load_scalar(held, tensor.data() + index * size_of(held));
  return held == dtype ? value : convert(value, held, dtype);
}

std::string tuple_text(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

/// The largest finite magnitude of a tensor, or of each line along one axis.
class MagnitudeRange {
 public:
  MagnitudeRange(const Tensor& tensor, std::optional<int> axis, Location where)
      : length_(std::max<std::int64_t>(tensor.elements(), 1)) {
    if (axis) {
      const Shape& shape = tensor.shape();
      const auto rank = std::ssize(shape);
      if (*axis < -rank || *axis >= rank) {
        reject(where, "range_axis {} is not an axis of {}", *axis, tensor.type().text());
      }
      const auto along = shape.begin() + (*axis + rank) % rank;
      length_ = std::max<std::int64_t>(*along, 1);
      inner_ = elements_of({along + 1, shape.end()});
    }
    largest_.resize(tensor.elements() / length_);
    for (std::int64_t i = 0; i < tensor.elements(); ++i) {
      const double magnitude = std::abs(element_as(tensor, i, DType::f64).real);
      if (std::isfinite(magnitude)) largest_[line(i)] = std::max(largest_[line(i)], magnitude);
    }
  }

  double at(std::int64_t index) const { return largest_[line(index)]; }

 private:
  std::int64_t line(std::int64_t index) const {
    return index / (length_ * inner_) * inner_ + index % inner_;
  }

  std::int64_t length_;
  std::int64_t inner_ = 1;
  std::vector<double> largest_;
};

class Comparison {
 public:
  Comparison(const Tensor& actual, const Tensor& expected, const Tolerance& tolerance,
             const CompareOptions& options, Location where)
      : actual_(actual), expected_(expected), tolerance_(tolerance), bound_(options.bound) {
    if (tolerance.range_frac) range_.emplace(expected, options.range_axis, where);
  }

  Verdict run() {
    verdict_.n_checked = actual_.elements();
    const bool floats = is_float(actual_.dtype());
    if (floats && tolerance_.ulps) verdict_.max_ulp_err = 0;
    for (std::int64_t i = 0; i < actual_.elements(); ++i) {
      if (floats ? float_passes(i) : integer_passes(i)) continue;
      if (verdict_.n_mismatch++ == 0) verdict_.first_bad_index = i;
    }
    const double allowed = tolerance_.max_mismatch_frac * static_cast<double>(verdict_.n_checked);
    verdict_.ok = non_finite_ == 0 && static_cast<double>(verdict_.n_mismatch) <= allowed;
    verdict_.detail = verdict_.ok ? "ok" : failure();
    return verdict_;
  }

  std::vector<std::int64_t> mismatches() {
    const bool floats = is_float(actual_.dtype());
    verdict_.max_ulp_err = 0;
    std::vector<std::int64_t> found;
    for (std::int64_t i = 0; i < actual_.elements(); ++i) {
      if (!(floats ? float_passes(i) : integer_passes(i))) found.push_back(i);
    }
    return found;
  }

 private:
  bool integer_passes(std::int64_t i) {
    const DType dtype = actual_.dtype();
    const Scalar a = element_as(actual_, i, dtype);
    const Scalar e = element_as(expected_, i, dtype);
    const double wanted = convert(e, dtype, DType::f64).real;
    overflows_ += wanted != std::trunc(element_as(expected_, i, DType::f64).real);
    if (a.integer == e.integer) return true;
    const double got = convert(a, dtype, DType::f64).real;
    const double error = note_error(std::max(1.0, std::abs(got - wanted)));
    return in_range(i, error) || (tolerance_.kind() == "relative" && is_near(got, wanted, error));
  }

  bool float_passes(std::int64_t i) {
    const bool rounds = tolerance_.ulps || tolerance_.kind() == "exact";
    const double a = element_as(actual_, i, DType::f64).real;
    double e = element_as(expected_, i, DType::f64).real;
    // A reference that overflows the output's dtype is met by an infinity.
    if (rounds || std::isinf(a)) e = round_to(actual_.dtype(), e);
    if (a == e) return true;
    if (!std::isfinite(a) || !std::isfinite(e)) {
      const bool paired = std::isnan(a) && std::isnan(e);
      non_finite_ += !paired;
      return paired;
    }
    const double error = note_error(std::abs(a - e));
    if (tolerance_.bound) {
      const double limit = element_as(bound_, bound_.elements() == 1 ? 0 : i, DType::f64).real;
      worst_share_ = std::max(worst_share_, error / limit);
      return error <= limit;
    }
    if (tolerance_.ulps) {
      const std::int64_t steps =
          ulp_distance(bf16(static_cast<float>(a)), bf16(static_cast<float>(e)));
      verdict_.max_ulp_err = std::max(*verdict_.max_ulp_err, steps);
      return in_range(i, error) || steps <= *tolerance_.ulps || error < tolerance_.atol.value_or(0);
    }
    return in_range(i, error) || (!rounds && is_near(a, e, error));
  }

  bool is_near(double a, double e, double error) const {
    return error < std::max(tolerance_.atol.value_or(std::numeric_limits<float>::min()),
                            tolerance_.rtol.value_or(0) * (std::abs(a) + std::abs(e)));
  }

  bool in_range(std::int64_t i, double error) {
    if (!range_) return false;
    worst_share_ = std::max(worst_share_, error / range_->at(i));
    return error <= *tolerance_.range_frac * range_->at(i);
  }

  double note_error(double error) {
    verdict_.max_abs_err = std::max(verdict_.max_abs_err, error);
    return error;
  }

  std::string failure() const {
    std::string text = fmt::format("{}/{} mismatches; first at flat index {}; max_abs_err={:.4g}",
                                   verdict_.n_mismatch, verdict_.n_checked,
                                   *verdict_.first_bad_index, verdict_.max_abs_err);
    if (verdict_.max_ulp_err) text += fmt::format("; max_ulp={}", *verdict_.max_ulp_err);
    if (range_) {
      text += fmt::format("; {:.4g} of max|expected|, where range_frac={:.4g}", worst_share_,
                          *tolerance_.range_frac);
    }
    if (tolerance_.bound) text += fmt::format("; abs_err/bound={:.4g}", worst_share_);
    if (non_finite_ > 0) text += fmt::format("; {} non-finite", non_finite_);
    if (!tolerance_.note.empty()) {
      text += fmt::format(" [{}: {}]", tolerance_.kind(), tolerance_.note);
    }
    if (overflows_ > 0) {
      text += fmt::format("; the reference overflows {} in {}", name_of(actual_.dtype()),
                          counted(overflows_, "element"));
    }
    return text;
  }

  const Tensor& actual_;
  const Tensor& expected_;
  const Tolerance& tolerance_;
  const Tensor& bound_;
  std::optional<MagnitudeRange> range_;
  Verdict verdict_;
  std::int64_t non_finite_ = 0;
  std::int64_t overflows_ = 0;
  double worst_share_ = 0;  // Of the bound, or of the range.
};

}  // namespace

Tolerance Tolerance::default_for(DType dtype) {
  if (is_integer(dtype)) return exact();
  if (dtype == DType::f32 || dtype == DType::f64) return relative(1e-4);
  return dtype == DType::f16 ? relative(1e-2) : relative();
}

std::string_view Tolerance::kind() const {
  if (bound) return "bound";
  if (ulps) return "ulps";
  return rtol || atol ? "relative" : "exact";
}

void Tolerance::validate(Location where) const {
  const auto is_limit = [](double limit) { return limit >= 0; };  // Which a NaN is not.
  if (!is_limit(rtol.value_or(0)) || !is_limit(atol.value_or(0)) || ulps.value_or(0) < 0 ||
      !is_limit(max_mismatch_frac)) {
    reject(where, "rtol, atol, ulps and max_mismatch_frac must be 0 or more");
  }
  if (bound && (rtol || atol || ulps || range_frac)) {
    reject(where, "a bound is the whole limit; it takes no rtol, atol, ulps or range_frac");
  }
  if (!range_frac) return;
  if (!(*range_frac > 0)) reject(where, "range_frac must be positive, not {}", *range_frac);
  if (kind() == "exact") reject(where, "range_frac needs a tolerance that is not exact");
}

std::int32_t ulp_distance(bf16 a, bf16 b) {
  const auto position = [](bf16 value) {
    const std::int32_t magnitude = value.bits & 0x7fff;
    return (value.bits & 0x8000) != 0 ? -magnitude : magnitude;
  };
  return std::abs(position(a) - position(b));
}

Verdict compare(const Tensor& actual, const Tensor& expected,
                const std::optional<Tolerance>& tolerance, const CompareOptions& options,
                Location where) {
  const DType dtype = actual.dtype();
  for (const Tensor* side : {&actual, &expected}) {
    if (!is_float(side->dtype()) && !is_integer(side->dtype())) {
      fail(Kind::unsupported, where, "cannot compare {}", side->type().text());
    }
    if (side->elements() != side->type().elements()) {
      reject(where, "cannot compare a tensor that holds nothing");
    }
  }
  const Tolerance limit = tolerance.value_or(Tolerance::default_for(dtype));
  limit.validate(where);
  if (actual.shape() != expected.shape()) {
    return {.detail = fmt::format("shape mismatch {} vs {}", tuple_text(actual.shape()),
                                  tuple_text(expected.shape()))};
  }
  if (limit.ulps && is_float(dtype) && dtype != DType::bf16) {
    reject(where, "a tolerance in ulps judges bfloat16, not {}", name_of(dtype));
  }
  if (limit.bound) {
    if (!is_float(dtype)) reject(where, "a bound judges floats, not {}", name_of(dtype));
    if (!options.bound) reject(where, "this tolerance needs bound=, its bound for the inputs");
    if (options.bound.elements() != 1 && options.bound.elements() != actual.elements()) {
      reject(where, "a bound of {} does not fit {}", options.bound.type().text(),
             actual.type().text());
    }
  }
  return Comparison(actual, expected, limit, options, where).run();
}

std::vector<std::int64_t> find_mismatches(const Tensor& actual, const Tensor& expected,
                                          const Tolerance& tolerance, Location where) {
  // `compare` refuses what cannot be judged.
  if (compare(actual, expected, tolerance, {}, where).n_mismatch == 0) return {};
  const CompareOptions options;
  return Comparison(actual, expected, tolerance, options, where).mismatches();
}

}  // namespace ironsand
