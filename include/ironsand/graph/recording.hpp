#pragma once

// What a body did, when it ran on handles.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/graph/handle.hpp"
#include "ironsand/graph/profile.hpp"
#include "ironsand/ops/operator.hpp"

namespace ironsand {

/// One parameter of a graph's body. A bare name is a tensor.
struct Parameter {
  enum class Sort { tensor, optional_tensor, scratchpad, carried };

  Parameter(const char* tensor) : name(tensor) {}
  Parameter(std::string called, Sort of, std::optional<std::int64_t> preset = {})
      : name(std::move(called)), sort(of), default_value(preset) {}
  bool is_tensor() const { return sort == Sort::tensor || sort == Sort::optional_tensor; }

  std::string name;
  Sort sort = Sort::tensor;
  std::optional<std::int64_t> default_value;
  /// Of a per-call value.
  DType dtype = DType::i32;
};

/// A tensor that a version may do without. The body then gets an empty handle.
inline Parameter optional_input(std::string name) {
  return {std::move(name), Parameter::Sort::optional_tensor};
}
/// An integer that each call gives, and that the body gets as an `Expression`.
inline Parameter scratchpad(std::string name, std::optional<std::int64_t> default_value = {}) {
  return {std::move(name), Parameter::Sort::scratchpad, default_value};
}
/// The same, and the body also says what it is in the next call.
inline Parameter carried(std::string name, std::optional<std::int64_t> default_value = {}) {
  return {std::move(name), Parameter::Sort::carried, default_value};
}

/// The next value of each carried parameter: a linear expression, or a computed handle of one
/// element.
using Carry = std::map<std::string, std::variant<Expression, Handle>, std::less<>>;

/// What a body returns. Each output is the whole result of a step.
struct Returned {
  Returned() = default;
  Returned(const Handle& output) : outputs{output} {}
  Returned(std::vector<Handle> handles, Carry next = {})
      : outputs(std::move(handles)), carry(std::move(next)) {}

  std::vector<Handle> outputs;
  Carry carry;
};

struct Step {
  /// Not resolved.
  Operator op;
  /// A dense handle for each operand.
  std::vector<Handle> slots;
  /// One for each of the operator's per-call values.
  std::vector<Expression> values;
  Location where;
  /// The tunables that the outermost graph's profile has a say in: those that the step does not
  /// give, unless its operator was already made or an inner graph has a profile of its own.
  ValueNames open_tunables = {};
};

struct HostStep {
  /// How many steps come before it.
  std::size_t position;
  std::function<void(const std::vector<Tensor>&)> action;
  std::vector<Handle> reads;
  std::vector<Handle> writes;
};

/// A range that every call must keep an index or a bound inside.
struct Limit {
  Expression value;
  std::int64_t low;
  std::int64_t high;
  std::string meaning;
  Location where;
  /// It is added to `value` first, and may depend on another per-call value.
  Expression plus = 0;
};

/// An input or a weight whose values every call must keep among the rows of a table.
struct IdLimit {
  Handle ids;
  std::int64_t rows;
  Location where;
};

struct Recording {
  std::string name;
  std::vector<Parameter> parameters;
  /// Those that were not left out.
  std::vector<Handle> inputs;
  std::vector<Step> steps;
  std::vector<HostStep> host_steps;
  std::vector<Limit> limits;
  std::vector<IdLimit> id_limits;
  Returned returned;
  /// The fusions and packings that were in force. It has no entries, since the steps have those.
  Profile profile = {};

  /// What tells its version from the graph's others.
  InputTypes input_types() const;
  /// Every storage that it touches, in the order of first use.
  std::vector<std::shared_ptr<Storage>> storages() const;
  /// The per-call values that a call must give: the carried ones, and those that are read.
  ValueNames values_read() const;
};

}  // namespace ironsand
