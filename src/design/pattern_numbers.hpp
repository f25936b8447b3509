#pragma once

// Arithmetic on the numbers of a pattern, each of which is fixed or a value of the sequence. Fixed
// numbers are worked out at once, so a pattern without values needs no trace.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/value.hpp"

namespace ironsand {

class PatternNumbers {
 public:
  explicit PatternNumbers(Location where) : where_(where) {}

  static std::optional<std::int64_t> fixed(const Operand& number);
  /// The number, or "<runtime>".
  static std::string text(const Operand& number);

  /// Refuses a float, and widens a value to 64 bits, so that values of any width can meet.
  Operand integer(const Operand& number) const;
  Operand plus(const Operand& a, const Operand& b) const;
  Operand minus(const Operand& a, const Operand& b) const;
  Operand times(const Operand& a, const Operand& b) const;
  Operand product(const std::vector<Operand>& factors) const;
  /// The divisor must be positive.
  Operand quotient(const Operand& a, const Operand& b) const;

  // Each throws `[invalid]` now if it can tell, and otherwise makes each call check.
  void require_at_least(const Operand& a, const Operand& least, const std::string& otherwise) const;
  /// `size / part`, which must be whole.
  Operand exact_quotient(const Operand& size, const Operand& part, std::size_t dim) const;

 private:
  Operand traced(BinaryOp op, const Operand& a, const Operand& b) const;
  Operand checked(bool has_overflowed, std::int64_t result) const;

  Location where_;
};

}  // namespace ironsand
