#pragma once

/// @file
/// Graphs, which are functions of tensors that are made of operators. This is the place to start
/// for graphs.
///
/// A graph's body runs once on handles, and each operator that it applies is recorded as a step.
/// The steps for one set of input types are compiled into a version, which calls then run.

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "ironsand/graph/fusion.hpp"
#include "ironsand/graph/profile.hpp"
#include "ironsand/graph/recording.hpp"
#include "ironsand/graph/step.hpp"

namespace ironsand {

/// What a call of a graph returns.
struct Results {
  /// The tensors that the body returned. From a call on the NPU they are whole buffers, which the
  /// next call of that version overwrites. From `Graph::reference` they are new tensors, cut to
  /// their bounds.
  std::vector<Tensor> outputs;
  /// What each carried parameter should be in the next call.
  Values carry;
  /// The predicted time on a device of all the steps, and of the changes of design between them. It
  /// is never the host's time.
  Prediction predicted_nanoseconds;

  /// Returns one output. Throws `std::out_of_range` if there is no such output.
  const Tensor& operator[](std::size_t index) const { return outputs.at(index); }
  /// Converts to the first output, for a graph that has only one.
  operator const Tensor&() const { return outputs.at(0); }
};

/// Which device a version of a graph is built for, and whether its steps are checked.
struct CompileOptions {
  /// The NPU to build for. By default it is the current device.
  std::optional<Device> device = {};
  /// Compares what each step wrote with its reference on the same inputs, and throws `[mismatch]`
  /// at the first step that is outside its tolerance. Nothing is then fused or packed.
  bool check = false;
  /// The processor that times are predicted for. By default it is the one that `IRONSAND_CHIP`
  /// names.
  std::optional<Chip> chip = {};
};

namespace detail {
class Arena;
class Version;
class VersionTable;
}  // namespace detail

/// One version of a graph, which is its steps compiled for one set of input types. Copies refer to
/// the same version.
class CompiledGraph {
 public:
  /// Returns the steps as the body made them, before any fusion.
  const Recording& recording() const;
  /// Returns what a call runs, in order, once the profile's fusions and packings are applied.
  const std::vector<PlannedStep>& plan() const;
  /// Returns the settings that it was compiled with, with the device filled in.
  const CompileOptions& options() const;

  /// Runs the steps. It takes a tensor for each input that this version has, and reads it without
  /// copying. `values` must give every per-call value that is read, since defaults do not apply
  /// here. Every index and bound is checked before anything runs.
  Results call(const std::vector<Tensor>& inputs, const Values& values = {},
               Location where = {}) const;

  /// Returns the NPU's memory for a state, a weight or an output, or for a dense part of one.
  /// Writing to it changes what later calls see.
  ///
  /// A weight is first copied, so that the original stays as it is. A later change to the original
  /// replaces the copy's contents. Throws `KeyError` for any other handle.
  Tensor contents(const Handle& handle, Location where = {}) const;
  /// Allocates the memory now that the first call would otherwise allocate.
  void load() const;
  /// Returns whether its memory is allocated and ready for a call.
  bool is_loaded() const;
  /// Returns the size of the one block of memory that the intermediates take turns in.
  std::int64_t scratch_bytes() const;
  /// Returns whether both are versions of one graph, and so have the same weights and states.
  bool shares_memory_with(const CompiledGraph& other) const;
  /// Frees the memory of the whole graph, as `Graph::release` does.
  void release() const;
  /// Two are equal if they refer to the very same version.
  bool operator==(const CompiledGraph&) const = default;

 private:
  friend class Graph;
  explicit CompiledGraph(std::shared_ptr<detail::Version> version) : version_(std::move(version)) {}
  std::shared_ptr<detail::Version> version_;
};

/// A function of tensors, made of operators that run in turn on the virtual NPU. Its body runs once
/// for each set of input types, to record the steps.
///
///     const Handle total = state(array_of<bf16>(4, 256));
///     Graph accumulate({"x", scratchpad("row")}, [&](Handle x, Expression row) {
///       const Handle sum = x + copy(total[row]);
///       copy(sum, total[row]);
///       return sum;
///     });
///     const Tensor sum = accumulate(x, 2);
class Graph {
 public:
  /// What the body gets for one parameter: a `Handle` for a tensor, or an `Expression` for a
  /// per-call value.
  using BodyArgument = std::variant<Handle, Expression>;
  /// A body that takes all its arguments as one list, for when their number is not fixed.
  using Body = std::function<Returned(const std::vector<BodyArgument>&)>;

  /// Makes a graph without running its body. In `parameters`, tensors must come before per-call
  /// values. `body` takes a `Handle` or an `Expression` for each, or all of them as one vector. It
  /// returns nothing, a handle, a vector of handles, or a `Returned`.
  template <class Function>
  Graph(const std::vector<Parameter>& parameters, const Function& body, Location where = {})
      : Graph(parameters, where) {
    if constexpr (std::is_convertible_v<Function, Body>) {
      body_ = body;
    } else {
      spread(std::function(body));
    }
  }
  ~Graph();
  Graph(Graph&&) noexcept;
  Graph& operator=(Graph&&) noexcept;

  /// What messages and reports call it.
  std::string name = "graph";
  /// Chooses the tunables, fusions and packings. A change applies only to what is recorded
  /// afterwards.
  std::optional<Profile> profile;

  /// Runs the body on handles of these types, and returns its steps. Nothing is compiled or kept.
  Recording record(const InputTypes& types, Location where = {}) const;
  /// Records the body, compiles each step, and keeps the result as the version for these types.
  CompiledGraph compile(const InputTypes& types, const CompileOptions& options = {},
                        Location where = {});
  /// Returns what has been compiled so far, one for each set of input types.
  std::vector<CompiledGraph> versions() const;

  /// Calls the version for the inputs' types, and first compiles it if there is none. To leave out
  /// an optional input, pass an empty tensor or end the list early.
  Results call(const std::vector<Tensor>& inputs, const Values& values = {}, Location where = {});
  /// Does what `call` does, with the tensors and values written out in the order of the parameters.
  template <class... Args>
  Results operator()(const Args&... arguments) {
    std::vector<Tensor> inputs;
    Values values;
    (sort_argument(arguments, inputs, values), ...);
    return call(inputs, values, where_);
  }
  /// Computes the expected results by running each step's reference on the host. It has its own
  /// copy of each state.
  Results reference(const std::vector<Tensor>& inputs, const Values& values = {},
                    Location where = {});
  /// In the body of another graph, records this graph's steps there, under its own profile if it
  /// has one. Throws if this graph has carried values, or if graphs are nested more than 64 deep.
  Returned record_inline(const std::vector<Handle>& inputs,
                         const std::map<std::string, Expression>& values = {},
                         Location where = {}) const;

  /// Says that the body would now record something else, for example because it captures another
  /// weight. Each version is compiled again, with its options, when `call` next needs it. States
  /// keep their contents.
  void invalidate();
  /// Returns `version` itself, unless the graph has been invalidated since it was compiled. Then it
  /// returns a version for the same types and options, compiled again.
  CompiledGraph up_to_date(const CompiledGraph& version, Location where = {});

  /// Frees the graph's memory on the NPU, so that its states return to zero. The versions stay
  /// compiled.
  void release();

 private:
  Graph(const std::vector<Parameter>& parameters, Location where);
  CompiledGraph build(const InputTypes& types, const CompileOptions& options, Location where) const;
  InputTypes types_of(const std::vector<Tensor>& inputs, Location where) const;
  Values with_defaults(Values values, Location where) const;
  void require_body(const std::vector<bool>& takes_tensor) const;
  void sort_argument(const Tensor& tensor, std::vector<Tensor>& inputs, Values& values) const;
  void sort_argument(std::int64_t value, std::vector<Tensor>& inputs, Values& values) const;

  template <class Result, class... Args>
  void spread(const std::function<Result(Args...)>& body) {
    require_body({std::is_same_v<std::decay_t<Args>, Handle>...});
    body_ = [body](const std::vector<BodyArgument>& arguments) {
      return [&]<std::size_t... I>(std::index_sequence<I...>) -> Returned {
        if constexpr (std::is_void_v<Result>) {
          body(std::get<std::decay_t<Args>>(arguments[I])...);
          return {};
        } else {
          return body(std::get<std::decay_t<Args>>(arguments[I])...);
        }
      }(std::index_sequence_for<Args...>{});
    };
  }

  std::vector<Parameter> parameters_;
  Location where_;
  Body body_;
  std::shared_ptr<detail::Arena> arena_;
  std::unique_ptr<detail::VersionTable> versions_;
};

/// Calls one version of a graph once, and then another again and again. Each later call gets the
/// values that the call before it carried, and its indices are checked.
class CarriedLoop {
 public:
  /// Throws unless both are versions of one graph with no steps on the host, and `body` has no
  /// inputs and reads only carried values.
  CarriedLoop(CompiledGraph first, CompiledGraph body, Location where = {});

  /// Calls `first`, and remembers the values that it carries.
  Results start(const std::vector<Tensor>& inputs, const Values& values, Location where = {});
  /// Calls `body` with the latest carried values. Throws `StateError` before `start`.
  Results next(Location where = {});
  /// Makes later calls run `body`, such as the version that `Graph::up_to_date` gave for the
  /// present one.
  void replace_body(CompiledGraph body, Location where = {});

 private:
  CompiledGraph first_;
  CompiledGraph body_;
  std::optional<Values> carry_;
};

}  // namespace ironsand
