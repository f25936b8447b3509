#pragma once

// What a graph's body calls to record its steps.

#include <concepts>
#include <functional>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/graph/handle.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// What a step can be told by name: a field, a per-call value, or an optional input.
struct Keyword {
  template <std::convertible_to<FieldValue> T>
  Keyword(const T& field) : held(FieldValue(field)) {}
  Keyword(const Expression& value) : held(value) {}
  Keyword(const Handle& input) : held(input) {}

  std::variant<FieldValue, Expression, Handle> held;
};

using Keywords = std::map<std::string, Keyword, std::less<>>;

/// Records an operator, with the params that the operands' shapes imply and the tunables that the
/// graph's profile has for it. `operands` are its required inputs, then, if you want to choose
/// them, its destinations. Returns a handle for each operand that it writes. An input that overlaps
/// a destination is read as it was before the step, through a Copy step if that is needed.
std::vector<Handle> step_all(const OperatorClass& kind, const std::vector<Handle>& operands,
                             const Keywords& keywords = {}, Location where = {});
/// Records an operator that is already made. No profile applies.
std::vector<Handle> step_all(const Operator& op, const std::vector<Handle>& operands,
                             const Keywords& keywords = {}, Location where = {});

/// For one output: `step("AXPY", {x, y}, {{"scalar_factor", 1.5}})`.
Handle step(const OperatorClass& kind, const std::vector<Handle>& operands,
            const Keywords& keywords = {}, Location where = {});
Handle step(const Operator& op, const std::vector<Handle>& operands, const Keywords& keywords = {},
            Location where = {});

/// Makes a view dense.
inline Handle copy(const Handle& source, Location where = {}) {
  return step("Copy", {source}, {}, where);
}
/// Either may be a view. The rest of the target's storage is untouched.
inline void copy(const Handle& source, const Handle& target, Location where = {}) {
  step("Copy", {source, target}, {}, where);
}

/// Runs `action` on the host between two steps, with a tensor for each of `reads`, cut to its
/// bounds, and then for each of `writes`. All are dense, and `writes` are parts of states.
void on_host(std::function<void(const std::vector<Tensor>&)> action, std::vector<Handle> reads,
             std::vector<Handle> writes = {}, Location where = {});

/// Whether this thread is inside a graph's body.
bool is_recording();

/// One side of an arithmetic operator: a handle, or a number that is rounded to the other side's
/// dtype. It notes the line that it was written on.
struct Term {
  Term(const Handle& handle, Location line = {}) : held(handle), where(line) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Term(T number, Location line = {}) : held(static_cast<double>(number)), where(line) {}

  std::variant<Handle, double> held;
  Location where;
};

// The two sides broadcast, as in NumPy.
Handle operator+(const Term& left, const Term& right);
Handle operator-(const Term& left, const Term& right);
Handle operator*(const Term& left, const Term& right);
/// Dividing by a number multiplies by its reciprocal, rounded.
Handle operator/(const Term& left, const Term& right);
Handle operator-(const Term& operand);

/// Replaces a state, or a view of one, with `change` of its dense contents.
void update(const Handle& target, const std::function<Handle(const Handle&)>& change,
            Location where = {});
// These update a state, or a view of one, in place: `total[row] += x`.
void operator+=(const Handle& target, const Term& right);
void operator-=(const Handle& target, const Term& right);
void operator*=(const Handle& target, const Term& right);
void operator/=(const Handle& target, const Term& right);

}  // namespace ironsand
