#include "design/pattern_numbers.hpp"

#include "core/fail.hpp"
#include "ironsand/design/control_flow.hpp"

namespace ironsand {

std::optional<std::int64_t> PatternNumbers::fixed(const Operand& number) {
  const auto* held = std::get_if<std::int64_t>(&number.held);
  return held != nullptr ? std::optional(*held) : std::nullopt;
}

std::string PatternNumbers::text(const Operand& number) {
  const auto known = fixed(number);
  return known ? std::to_string(*known) : "<runtime>";
}

Operand PatternNumbers::integer(const Operand& number) const {
  if (fixed(number)) return number;
  const auto* value = std::get_if<Value>(&number.held);
  if (value == nullptr || is_float(value->dtype())) {
    reject<TypeError>(where_, "the numbers of an access pattern must be integers");
  }
  return {cast({*value, where_}, DType::i64), where_};
}

Operand PatternNumbers::traced(BinaryOp op, const Operand& a, const Operand& b) const {
  Operand left = a;
  left.where = where_;
  return {apply(op, left, b), where_};
}

Operand PatternNumbers::checked(bool has_overflowed, std::int64_t result) const {
  if (has_overflowed) reject(where_, "a number of this access pattern does not fit 64 bits");
  return {result, where_};
}

Operand PatternNumbers::plus(const Operand& a, const Operand& b) const {
  const auto x = fixed(a), y = fixed(b);
  if (x == 0 || y == 0) return x == 0 ? b : a;
  if (!x || !y) return traced(BinaryOp::add, a, b);
  std::int64_t sum = 0;
  const bool has_overflowed = __builtin_add_overflow(*x, *y, &sum);
  return checked(has_overflowed, sum);
}

Operand PatternNumbers::minus(const Operand& a, const Operand& b) const {
  return fixed(b) ? plus(a, times(b, -1)) : traced(BinaryOp::subtract, a, b);
}

Operand PatternNumbers::times(const Operand& a, const Operand& b) const {
  const auto x = fixed(a), y = fixed(b);
  if (x == 0 || y == 1) return a;
  if (y == 0 || x == 1) return b;
  if (!x || !y) return traced(BinaryOp::multiply, a, b);
  std::int64_t product = 0;
  const bool has_overflowed = __builtin_mul_overflow(*x, *y, &product);
  return checked(has_overflowed, product);
}

Operand PatternNumbers::product(const std::vector<Operand>& factors) const {
  Operand result = 1;
  for (const Operand& factor : factors) result = times(result, factor);
  return result;
}

Operand PatternNumbers::quotient(const Operand& a, const Operand& b) const {
  const auto x = fixed(a), y = fixed(b);
  if (y == 1) return a;
  return x && y ? Operand(*x / *y, where_) : traced(BinaryOp::divide, a, b);
}

void PatternNumbers::require_at_least(const Operand& a, const Operand& least,
                                      const std::string& otherwise) const {
  const auto x = fixed(a), y = fixed(least);
  if (!x || !y) {
    require_that(std::get<Value>(traced(BinaryOp::greater_equal, a, least).held), otherwise,
                 where_);
  } else if (*x < *y) {
    reject(where_, "{}", otherwise);
  }
}

Operand PatternNumbers::exact_quotient(const Operand& size, const Operand& part,
                                       std::size_t dim) const {
  require_at_least(part, 1, fmt::format("dimension {} cannot be divided by {}", dim, text(part)));
  if (fixed(part) == 1) return size;
  const Operand whole = quotient(size, part);
  require_at_least(
      times(whole, part), size,
      fmt::format("dimension {} of size {} is not divisible by {}", dim, text(size), text(part)));
  return whole;
}

}  // namespace ironsand
