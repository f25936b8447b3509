#include "core/fail.hpp"
#include "graph/recorder.hpp"

namespace ironsand {
namespace {

const Handle* handle_of(const Term& term) {
  const auto* handle = std::get_if<Handle>(&term.held);
  if (handle != nullptr) {
    Recorder::current("arithmetic on a handle", term.where).require_own(*handle, term.where);
  }
  return handle;
}

bool is_row_of(const Handle& row, const Handle& matrix) {
  return matrix.shape().size() >= 2 && row.shape() == Shape{matrix.shape().back()};
}

/// `operation` is "Add" or "Mul", for which the order of the sides does not matter.
Handle commuting(const std::string& operation, const Term& left, const Term& right) {
  const Location where = left.where;
  const Handle* a = handle_of(left);
  const Handle* b = handle_of(right);
  if (a == nullptr && b == nullptr) reject<TypeError>(where, "one side must be a handle");
  if (a == nullptr) return commuting(operation, right, left);
  if (b == nullptr) {
    const double number = std::get<double>(right.held);
    const Shape row = a->shape().empty() ? Shape{} : Shape{a->shape().back()};
    const Handle constant = weight(Tensor::full({a->dtype(), row}, number), text_of(number), where);
    return commuting(operation, left, {constant, where});
  }
  const auto record = [&](const std::string& family, const Handle& first, const Handle& second) {
    return step((family + operation).c_str(), {first, second}, {}, where);
  };
  if (a->shape() == b->shape()) return record("Elementwise", *a, *b);
  if (is_row_of(*b, *a)) return record("Rowwise", *a, *b);
  if (is_row_of(*a, *b)) return record("Rowwise", *b, *a);
  reject<TypeError>(where, "{} and {} must have one shape, or one must be a row of the other",
                    a->text(), b->text());
}

}  // namespace

Handle operator+(const Term& left, const Term& right) { return commuting("Add", left, right); }
Handle operator*(const Term& left, const Term& right) { return commuting("Mul", left, right); }
Handle operator-(const Term& operand) { return operand * Term(-1, operand.where); }

Handle operator-(const Term& left, const Term& right) {
  const Handle* a = handle_of(left);
  const Handle* b = handle_of(right);
  if (b == nullptr) return left + Term(-std::get<double>(right.held), left.where);
  if (a != nullptr && a->shape() == b->shape()) {
    return step("AXPY", {*b, *a}, {{"scalar_factor", -1.0}}, left.where);
  }
  return left + Term(-right, left.where);
}

Handle operator/(const Term& left, const Term& right) {
  const auto* divisor = std::get_if<double>(&right.held);
  if (divisor == nullptr) reject<TypeError>(left.where, "a handle can be divided only by a number");
  if (*divisor == 0) reject(left.where, "a handle cannot be divided by zero");
  return left * Term(1 / *divisor, left.where);
}

void update(const Handle& target, const std::function<Handle(const Handle&)>& change,
            Location where) {
  Recorder::current("an update of a state", where).require_own(target, where);
  if (target.role() != Role::state) {
    reject<TypeError>(where, "only a state can be updated in place, not the {} {}",
                      name_of(target.role()), target.text());
  }
  const Handle changed = change(target.is_dense() ? target : copy(target, where));
  if (changed.shape() != target.shape()) {
    reject(where, "{} cannot be updated in place with a result of {}", target.text(),
           changed.type().text());
  }
  copy(changed, target, where);
}

void operator+=(const Handle& target, const Term& right) {
  update(target, [&](const Handle& old) { return Term(old, right.where) + right; }, right.where);
}

void operator-=(const Handle& target, const Term& right) {
  update(target, [&](const Handle& old) { return Term(old, right.where) - right; }, right.where);
}

void operator*=(const Handle& target, const Term& right) {
  update(target, [&](const Handle& old) { return Term(old, right.where) * right; }, right.where);
}

void operator/=(const Handle& target, const Term& right) {
  update(target, [&](const Handle& old) { return Term(old, right.where) / right; }, right.where);
}

}  // namespace ironsand
