#pragma once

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
  template <std::integral T>
  Expression(T constant) : bias_(constant) {}
  Expression() = default;
  /// The per-call value of that name.
  static Expression of(std::string name);

  /// The value that it depends on; empty for a constant.
  const std::string& name() const { return name_; }
  std::optional<std::int64_t> constant() const;
  /// Only `+`, `-` and `*` went into it.
  bool is_linear() const { return stages_.empty(); }
  /// An inexact `/` or `%` went into it.
  bool floors() const;
  /// Whether `+` and `-` can join it with `other`.
  bool combines_with(const Expression& other) const;
  /// A number that divides it in every call; 0 if it is always 0.
  std::int64_t known_factor() const;
  std::int64_t evaluate(std::int64_t value) const;
  std::string text() const;

  friend Expression operator+(const Expression& left, const Expression& right);
  friend Expression operator-(const Expression& left, const Expression& right);
  friend Expression operator*(const Expression& left, const Expression& right);
  friend Expression operator/(const Expression& left, const Expression& right);
  friend Expression operator%(const Expression& left, const Expression& right);
  friend Expression operator-(const Expression& operand) { return operand * -1; }
  friend Expression clamp(const Expression& operand, std::optional<std::int64_t> low,
                          std::optional<std::int64_t> high);
  /// The same formula.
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
