#pragma once

/// @file
/// The functions and operators with which a graph's body records its steps. They throw `TypeError`
/// outside a body.

#include <concepts>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/graph/handle.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// An argument that a step is given by name: a setting, a per-call value, or an optional input.
struct Keyword {
  /// Gives a param or a tunable, or a constant for a per-call value.
  template <std::convertible_to<FieldValue> T>
  Keyword(const T& field) : held(FieldValue(field)) {}
  /// Gives a per-call value of the operator as a formula.
  Keyword(const Expression& value) : held(value) {}
  /// Gives an input by its operand's name. An empty handle leaves the input out.
  Keyword(const Handle& input) : held(input) {}

  /// The setting, the formula or the input that was given.
  std::variant<FieldValue, Expression, Handle> held;
};

/// A step's named arguments, as in `{{"scalar_factor", 1.5}}`.
using Keywords = std::map<std::string, Keyword, std::less<>>;

/// Records a step of an operator, and returns a handle for each operand that it writes. The params
/// follow from the operands' shapes, and the graph's profile supplies tunables.
///
/// `operands` are the required inputs. They may be followed by a destination for each output;
/// otherwise new tensors are made. An input that overlaps a destination is read as it was before
/// the step, through a Copy step if that is needed.
std::vector<Handle> step_all(const OperatorClass& kind, const std::vector<Handle>& operands,
                             const Keywords& keywords = {}, Location where = {});
/// Records a step of an operator that is already made. No profile applies to it.
std::vector<Handle> step_all(const Operator& op, const std::vector<Handle>& operands,
                             const Keywords& keywords = {}, Location where = {});

/// Does what `step_all` does for an operator with exactly one output, and returns that, as in
/// `step("AXPY", {x, y}, {{"scalar_factor", 1.5}})`.
Handle step(const OperatorClass& kind, const std::vector<Handle>& operands,
            const Keywords& keywords = {}, Location where = {});
/// Does what `step_all` does for an operator that is already made and has exactly one output.
Handle step(const Operator& op, const std::vector<Handle>& operands, const Keywords& keywords = {},
            Location where = {});

/// Records a Copy step into a new dense tensor, and returns that. Use it to read a view several
/// times while copying it only once.
inline Handle copy(const Handle& source, Location where = {}) {
  return step("Copy", {source}, {}, where);
}
/// Records a Copy step from `source` into `target`, either of which may be a view. The rest of the
/// target's storage stays as it is.
inline void copy(const Handle& source, const Handle& target, Location where = {}) {
  step("Copy", {source, target}, {}, where);
}

/// Makes each call run `action` on the host at this point between the steps. It gets a tensor for
/// each of `reads`, cut to its bounds, and then one for each of `writes`. All the handles must be
/// dense, and `writes` must be states or parts of them.
void on_host(std::function<void(const std::vector<Tensor>&)> action, std::vector<Handle> reads,
             std::vector<Handle> writes = {}, Location where = {});

/// Returns whether this thread is inside a graph's body. It never throws.
bool is_recording();

/// One side of an arithmetic operator on handles. It also records the line on which it was written.
struct Term {
  /// Holds a tensor of the graph.
  Term(const Handle& handle, Location line = {}) : held(handle), where(line) {}
  /// Holds a number, which will be rounded to the other side's dtype.
  template <class T>
    requires std::is_arithmetic_v<T>
  Term(T number, Location line = {}) : held(static_cast<double>(number)), where(line) {}

  /// The handle or the number that was given.
  std::variant<Handle, double> held;
  /// The line that the recorded step points at.
  Location where;
};

/// Records a sum, element by element. The two sides broadcast as in NumPy, and at least one must be
/// a handle.
Handle operator+(const Term& left, const Term& right);
/// Records a difference, element by element. The two sides broadcast as in NumPy.
Handle operator-(const Term& left, const Term& right);
/// Records a product, element by element. The two sides broadcast as in NumPy.
Handle operator*(const Term& left, const Term& right);
/// Records a quotient, element by element. Dividing by a number multiplies by its rounded
/// reciprocal, and throws if the number is 0.
Handle operator/(const Term& left, const Term& right);
/// Records a multiplication of each element by -1.
Handle operator-(const Term& operand);

/// Records steps that replace a state, or a view of one, with what `change` makes of its contents.
/// Throws unless `target` belongs to a state and the result has its shape.
void update(const Handle& target, const std::function<Handle(const Handle&)>& change,
            Location where = {});
/// Adds to a state, or a view of one, in place, as in `total[row] += x`.
void operator+=(const Handle& target, const Term& right);
/// Subtracts from a state, or a view of one, in place.
void operator-=(const Handle& target, const Term& right);
/// Multiplies a state, or a view of one, in place.
void operator*=(const Handle& target, const Term& right);
/// Divides a state, or a view of one, in place.
void operator/=(const Handle& target, const Term& right);

}  // namespace ironsand
