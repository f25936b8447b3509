#pragma once

/// @file
/// Integer formulas that a graph evaluates for each call, such as an index that depends on a
/// position.

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ironsand {

/// An integer that a graph works out for each call, from at most one of its per-call values.
/// Division and remainder round down, as Python's do.
class Expression {
 public:
  /// Makes a formula that has the same value in every call.
  template <std::integral T>
  Expression(T constant) : bias_(constant) {}
  /// Makes the constant 0.
  Expression() = default;
  /// Makes the formula that is simply the per-call value called `name`.
  static Expression of(std::string name);

  /// Returns which per-call value it depends on. The text is empty for a constant.
  const std::string& name() const { return name_; }
  /// Returns its value if that is the same in every call, and otherwise nothing.
  std::optional<std::int64_t> constant() const;
  /// Returns true if it can be written with only `+`, `-` and `*`.
  bool is_linear() const { return stages_.empty(); }
  /// Returns true if it has a `%`, or a `/` that may leave a remainder.
  bool floors() const;
  /// Returns whether `+` and `-` can join it with `other`. They can if either is a constant, or if
  /// both differ only in a factor and an added number.
  bool combines_with(const Expression& other) const;
  /// Returns a number that divides its value in every call, or 0 if that value is always 0.
  std::int64_t known_factor() const;
  /// Returns its result for a call in which its per-call value is `value`. Throws if that
  /// overflows.
  std::int64_t evaluate(std::int64_t value) const;
  /// Returns the formula as messages print it, such as "4 * row + 1".
  std::string text() const;

  /// Adds two formulas. Throws `TypeError` unless `left.combines_with(right)`.
  friend Expression operator+(const Expression& left, const Expression& right);
  /// Subtracts one formula from another. Throws `TypeError` unless `left.combines_with(right)`.
  friend Expression operator-(const Expression& left, const Expression& right);
  /// Multiplies two formulas. Throws `TypeError` unless one of them is a constant.
  friend Expression operator*(const Expression& left, const Expression& right);
  /// Divides and rounds down. Throws unless `right` is a positive constant.
  friend Expression operator/(const Expression& left, const Expression& right);
  /// Gives a remainder that is never negative. Throws unless `right` is a positive constant.
  friend Expression operator%(const Expression& left, const Expression& right);
  /// Reverses the sign of a formula.
  friend Expression operator-(const Expression& operand) { return operand * -1; }
  /// Keeps a formula's value from `low` to `high`. Either limit may be left out.
  friend Expression clamp(const Expression& operand, std::optional<std::int64_t> low,
                          std::optional<std::int64_t> high);
  /// Two expressions are equal if they are the same formula. This gives a `bool`, and is not
  /// evaluated for each call.
  friend bool operator==(const Expression& left, const Expression& right);

 private:
  enum class Operation { at_least, at_most, divide, remainder };
  /// `operation(scale * x + bias, operand)`.
  struct Stage {
    std::int64_t scale, bias;
    Operation operation;
    std::int64_t operand;
    bool operator==(const Stage&) const = default;
  };
  Expression then(Operation operation, std::int64_t operand) const;

  // The value goes through the stages, and the result is `scale_ * x + bias_`.
  std::string name_;
  std::vector<Stage> stages_;
  std::int64_t scale_ = 0;
  std::int64_t bias_ = 0;
};

}  // namespace ironsand
