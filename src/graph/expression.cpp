#include "ironsand/graph/expression.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Far beyond any index, and small enough that negating and dividing are safe.
constexpr std::int64_t largest_term = std::int64_t{1} << 61;

std::int64_t linear(std::int64_t scale, std::int64_t x, std::int64_t bias) {
  std::int64_t result = 0;
  if (__builtin_mul_overflow(scale, x, &result) || __builtin_add_overflow(result, bias, &result) ||
      result > largest_term || result < -largest_term) {
    reject(Location::unknown(), "a per-call expression overflows: {} * {} + {}", scale, x, bias);
  }
  return result;
}

std::int64_t floored_remainder(std::int64_t x, std::int64_t divisor) {
  return x % divisor + (x % divisor < 0 ? divisor : 0);
}

std::int64_t divisor_of(const Expression& right) {
  const auto divisor = right.constant();
  if (!divisor) reject<TypeError>(Location::unknown(), "cannot divide by {}", right.text());
  if (*divisor < 1) reject(Location::unknown(), "a divisor must be positive, not {}", *divisor);
  return *divisor;
}

std::string linear_text(std::int64_t scale, const std::string& x, std::int64_t bias) {
  std::string text = scale == 1 ? x : fmt::format("{} * {}", scale, x);
  if (bias != 0) text += fmt::format(" {} {}", bias < 0 ? '-' : '+', std::abs(bias));
  return text;
}

}  // namespace

Expression Expression::of(std::string name) {
  Expression value;
  value.name_ = std::move(name);
  value.scale_ = 1;
  return value;
}

std::optional<std::int64_t> Expression::constant() const {
  return scale_ == 0 ? std::optional(bias_) : std::nullopt;
}

bool Expression::floors() const {
  return std::ranges::any_of(stages_, [](const Stage& stage) {
    return stage.operation == Operation::divide || stage.operation == Operation::remainder;
  });
}

bool Expression::combines_with(const Expression& other) const {
  return constant() || other.constant() || (name_ == other.name_ && stages_ == other.stages_);
}

std::int64_t Expression::known_factor() const { return std::gcd(scale_, linear(0, 0, bias_)); }

std::int64_t Expression::evaluate(std::int64_t value) const {
  for (const Stage& stage : stages_) {
    value = linear(stage.scale, value, stage.bias);
    switch (stage.operation) {
      case Operation::at_least:
        value = std::max(value, stage.operand);
        break;
      case Operation::at_most:
        value = std::min(value, stage.operand);
        break;
      case Operation::divide:
        value = value / stage.operand - (value % stage.operand < 0 ? 1 : 0);
        break;
      case Operation::remainder:
        value = floored_remainder(value, stage.operand);
        break;
    }
  }
  return linear(scale_, value, bias_);
}

std::string Expression::text() const {
  if (constant()) return fmt::to_string(bias_);
  std::string text = name_;
  for (const Stage& stage : stages_) {
    constexpr const char* names[] = {"max", "min", "floordiv", "mod"};
    text = fmt::format("{}({}, {})", names[static_cast<int>(stage.operation)],
                       linear_text(stage.scale, text, stage.bias), stage.operand);
  }
  return linear_text(scale_, text, bias_);
}

Expression Expression::then(Operation operation, std::int64_t operand) const {
  Expression result = *this;
  result.stages_.push_back({scale_, bias_, operation, operand});
  result.scale_ = 1;
  result.bias_ = 0;
  return constant() ? Expression(result.evaluate(0)) : result;
}

Expression operator+(const Expression& left, const Expression& right) {
  if (!left.combines_with(right)) {
    reject<TypeError>(Location::unknown(),
                      "cannot combine {} with {}: an expression follows one per-call value",
                      left.text(), right.text());
  }
  Expression sum = left.constant() ? right : left;
  sum.scale_ = linear(1, left.scale_, right.scale_);
  sum.bias_ = linear(1, left.bias_, right.bias_);
  return sum.constant() ? Expression(sum.bias_) : sum;
}

Expression operator-(const Expression& left, const Expression& right) { return left + -right; }

Expression operator*(const Expression& left, const Expression& right) {
  if (!left.constant() && !right.constant()) {
    reject<TypeError>(Location::unknown(), "cannot multiply {} by {}: one must be a constant",
                      left.text(), right.text());
  }
  const std::int64_t factor = left.constant() ? left.bias_ : right.bias_;
  Expression product = left.constant() ? right : left;
  product.scale_ = linear(factor, product.scale_, 0);
  product.bias_ = linear(factor, product.bias_, 0);
  return product.constant() ? Expression(product.bias_) : product;
}

Expression operator/(const Expression& left, const Expression& right) {
  const std::int64_t divisor = divisor_of(right);
  if (left.known_factor() % divisor != 0) return left.then(Expression::Operation::divide, divisor);
  Expression quotient = left;
  quotient.scale_ /= divisor;
  quotient.bias_ /= divisor;
  return quotient;
}

Expression operator%(const Expression& left, const Expression& right) {
  return left.then(Expression::Operation::remainder, divisor_of(right));
}

Expression clamp(const Expression& operand, std::optional<std::int64_t> low,
                 std::optional<std::int64_t> high) {
  if (low && high && *low > *high) {
    reject(Location::unknown(), "cannot clamp to a range from {} down to {}", *low, *high);
  }
  const Expression raised = low ? operand.then(Expression::Operation::at_least, *low) : operand;
  return high ? raised.then(Expression::Operation::at_most, *high) : raised;
}

bool operator==(const Expression& left, const Expression& right) {
  return left.combines_with(right) && left.scale_ == right.scale_ && left.bias_ == right.bias_;
}

}  // namespace ironsand
