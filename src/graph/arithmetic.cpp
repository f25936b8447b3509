#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"
#include "ironsand/graph/array_functions.hpp"

namespace ironsand {
namespace {

const Handle* handle_of(const Term& term) {
  const auto* handle = std::get_if<Handle>(&term.held);
  if (handle != nullptr) {
    Recorder::current("arithmetic on a handle", term.where).require_own(*handle, term.where);
  }
  return handle;
}

/// A number becomes one row of weights, as long as the rows of the other side.
Handle operand_of(const Term& term, const Term& other, Location where) {
  if (const Handle* handle = handle_of(term)) return *handle;
  const Handle* model = handle_of(other);
  if (model == nullptr) reject<TypeError>(where, "one side must be a handle");
  const double number = std::get<double>(term.held);
  const Shape row = model->shape().empty() ? Shape{} : Shape{model->shape().back()};
  return weight(Tensor::full({model->dtype(), row}, number), text_of(number), where);
}

/// Whether every row of the result meets the same values of `side`.
bool is_one_row(const Handle& side, const Shape& result) {
  const Shape own = side.shape();
  return result.size() >= 2 && own != result && side.elements() == (own.empty() ? 1 : own.back());
}

/// `operation` ends the names of an Elementwise operator and of a Rowwise one.
Handle combined(const std::string& operation, const Term& left, const Term& right) {
  const Location where = left.where;
  Handle a = operand_of(left, right, where), b = operand_of(right, left, where);
  const std::optional<Shape> shape = common_shape(a.shape(), b.shape());
  if (!shape) {
    reject<TypeError>(where, "{} and {} do not broadcast to one shape", a.text(), b.text());
  }
  const bool commutes = operation == "Add" || operation == "Mul";
  if (commutes && (handle_of(left) == nullptr || is_one_row(a, *shape))) std::swap(a, b);
  const bool by_rows = is_one_row(b, *shape);
  if (by_rows) b = b.reshape({-1}, where).broadcast_to({shape->back()}, where);
  return step(((by_rows ? "Rowwise" : "Elementwise") + operation).c_str(),
              {a.broadcast_to(*shape, where), by_rows ? b : b.broadcast_to(*shape, where)}, {},
              where);
}

}  // namespace

Handle operator+(const Term& left, const Term& right) { return combined("Add", left, right); }
Handle operator*(const Term& left, const Term& right) { return combined("Mul", left, right); }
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
  if (divisor == nullptr) return combined("Div", left, right);
  if (*divisor == 0) reject(left.where, "a handle cannot be divided by zero");
  return left * Term(1 / *divisor, left.where);
}

Handle power(const Term& base, const Term& exponent) {
  // NumPy takes the same two short cuts.
  const auto* number = std::get_if<double>(&exponent.held);
  if (const Handle* x = handle_of(base); x != nullptr && number != nullptr) {
    if (*number == 0.5) return sqrt(*x, base.where);
    if (*number == 2) {
      const Term dense(made_dense(*x, base.where), base.where);
      return dense * dense;
    }
  }
  return combined("Pow", base, exponent);
}

void update(const Handle& target, const std::function<Handle(const Handle&)>& change,
            Location where) {
  Recorder::current("an update of a state", where).require_own(target, where);
  if (target.role() != Role::state) {
    reject<TypeError>(where, "only a state can be updated in place, not the {} {}",
                      name_of(target.role()), target.text());
  }
  const Handle changed = change(made_dense(target, where));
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
