#pragma once

/// @file
/// The parameters and results of a graph's body, and the recording of its steps that running it
/// leaves.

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

/// One parameter of a graph's body. A plain string converts to a tensor of that name.
struct Parameter {
  /// What a call passes for the parameter.
  enum class Sort {
    tensor,           ///< An array that every call gives.
    optional_tensor,  ///< An array that a version may do without.
    scratchpad,       ///< An integer that each call gives.
    carried,          ///< An integer whose next value the body also gives.
  };

  /// Makes a tensor input that every call must give.
  Parameter(const char* tensor) : name(tensor) {}
  /// Makes a parameter of any sort. `optional_input`, `scratchpad` and `carried` are shorter ways.
  Parameter(std::string called, Sort of, std::optional<std::int64_t> preset = {})
      : name(std::move(called)), sort(of), default_value(preset) {}
  /// Returns true if the body gets a `Handle` for it, and false if it gets an `Expression`.
  bool is_tensor() const { return sort == Sort::tensor || sort == Sort::optional_tensor; }

  /// The key under which types and values are given for it. It must be unique in its graph.
  std::string name;
  /// Whether it is a tensor or a per-call value, and of which kind.
  Sort sort = Sort::tensor;
  /// What a per-call value is when a call leaves it out.
  std::optional<std::int64_t> default_value;
  /// The integer type of a per-call value. Every value must also fit an int32.
  DType dtype = DType::i32;
};

/// Declares a tensor that a version may do without. The body then gets an empty handle.
inline Parameter optional_input(std::string name) {
  return {std::move(name), Parameter::Sort::optional_tensor};
}
/// Declares an integer that each call gives, without a new compile. The body gets it as an
/// `Expression`.
inline Parameter scratchpad(std::string name, std::optional<std::int64_t> default_value = {}) {
  return {std::move(name), Parameter::Sort::scratchpad, default_value};
}
/// Declares an integer as `scratchpad` does, for which the body also returns the value that it
/// should have in the next call.
inline Parameter carried(std::string name, std::optional<std::int64_t> default_value = {}) {
  return {std::move(name), Parameter::Sort::carried, default_value};
}

/// The next value of each carried parameter, by name. It is either a linear expression of a
/// per-call value, or a handle of one element that a step computed.
using Carry = std::map<std::string, std::variant<Expression, Handle>, std::less<>>;

/// What a graph's body returns: its outputs, and the values that it carries to the next call.
struct Returned {
  /// Returns nothing, for a body that only changes states.
  Returned() = default;
  /// Converts from a single output.
  Returned(const Handle& output) : outputs{output} {}
  /// Takes any number of outputs, and a value for each carried parameter.
  Returned(std::vector<Handle> handles, Carry next = {})
      : outputs(std::move(handles)), carry(std::move(next)) {}

  /// The tensors that a call gives back. Each must be the whole result of a step.
  std::vector<Handle> outputs;
  /// What each carried parameter becomes in the next call.
  Carry carry;
};

/// One use of an operator in a recording, with the tensors and values that it is given.
struct Step {
  /// The operator with its params, not yet resolved for a device.
  Operator op;
  /// A dense handle for each of the operator's operands, in order.
  std::vector<Handle> slots;
  /// A formula for each of the operator's per-call values, in order.
  std::vector<Expression> values;
  /// The line of the body that recorded it.
  Location where;
  /// The tunables that the outermost graph's profile may choose, which are those that the step does
  /// not give. There are none if its operator was already made, or if an inner graph has a profile
  /// of its own.
  ValueNames open_tunables = {};
};

/// A function that `on_host` has put between two steps of a recording.
struct HostStep {
  /// How many of the recording's steps come before it.
  std::size_t position;
  /// Runs in each call, with a tensor for each of `reads` and then for each of `writes`.
  std::function<void(const std::vector<Tensor>&)> action;
  /// The tensors that it looks at.
  std::vector<Handle> reads;
  /// The states, or parts of them, that it changes.
  std::vector<Handle> writes;
};

/// A range that an index or a bound must lie in. Each call checks it before anything runs.
struct Limit {
  /// The formula that is checked.
  Expression value;
  /// The least result that is allowed.
  std::int64_t low;
  /// The greatest result that is allowed.
  std::int64_t high;
  /// Says in words what the formula is used as, for the error message.
  std::string meaning;
  /// The line of the body that uses the formula.
  Location where;
  /// A formula that is added to `value` before the check. It may depend on another per-call value.
  Expression plus = 0;
};

/// Requires the values of an input or a weight to be row numbers of a table. Each call checks it
/// before anything runs.
struct IdLimit {
  /// The integers that choose the rows.
  Handle ids;
  /// The length of the table.
  std::int64_t rows;
  /// The line of the body that looks the rows up.
  Location where;
};

/// Everything that a graph's body did when it ran for one set of input types.
struct Recording {
  /// What the graph is called in messages.
  std::string name;
  /// All that the graph declares, including optional inputs that were left out.
  std::vector<Parameter> parameters;
  /// A handle for each tensor that a call passes, in order.
  std::vector<Handle> inputs;
  /// The operators that were applied, in the order in which they run.
  std::vector<Step> steps;
  /// The functions that run on the host between those operators.
  std::vector<HostStep> host_steps;
  /// The ranges that each call's indices and bounds must lie in.
  std::vector<Limit> limits;
  /// The tensors of row numbers that each call must check.
  std::vector<IdLimit> id_limits;
  /// The body's outputs and carried values.
  Returned returned;
  /// The fusions and packings that were in force. It has no entries, since the steps already have
  /// their tunables.
  Profile profile = {};

  /// Returns the type of each input, which is what tells this version from the graph's others.
  InputTypes input_types() const;
  /// Returns every tensor that it touches: the inputs, and then the others as the steps first use
  /// them.
  std::vector<std::shared_ptr<Storage>> storages() const;
  /// Returns the names of the per-call values that a call must give, which are the carried ones and
  /// those that are read.
  ValueNames values_read() const;
};

}  // namespace ironsand
