#pragma once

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

/// What a call of a graph gives.
struct Results {
  /// From the device: whole buffers, which the next call of that version overwrites. From the
  /// reference: new tensors, cut to their bounds.
  std::vector<Tensor> outputs;
  /// The carried values for the next call.
  Values carry;
  /// Of all steps, and of the changes of design between them. It is never the host's time.
  Prediction predicted_nanoseconds;

  const Tensor& operator[](std::size_t index) const { return outputs.at(index); }
  /// The first output.
  operator const Tensor&() const { return outputs.at(0); }
};

struct CompileOptions {
  /// By default, the current one.
  std::optional<Device> device = {};
  /// After each step, compares what it wrote with its reference on the same inputs, and throws
  /// `[mismatch]` at the first that is outside its tolerance. Nothing is then fused or packed.
  bool check = false;
  /// Whose speeds its predictions use. By default, the one that `IRONSAND_CHIP` names.
  std::optional<Chip> chip = {};
};

namespace detail {
class Arena;
class Version;
class VersionTable;
}  // namespace detail

/// One version of a graph: its steps for one set of input types. Copies are the same version.
class CompiledGraph {
 public:
  /// The body's own steps, however they run.
  const Recording& recording() const;
  /// What a call runs, in order, once the profile's fusions and packings are applied.
  const std::vector<PlannedStep>& plan() const;
  const CompileOptions& options() const;

  /// Takes a tensor for each input that the version has, which is read where it lies, and the
  /// values that it reads, with no defaults. Every index and bound is checked before anything runs.
  Results call(const std::vector<Tensor>& inputs, const Values& values = {},
               Location where = {}) const;

  /// The device's memory of a dense part of a state, a weight or an output; writing to it changes
  /// what later calls see. A weight is first copied, so that the original stays as it is. A later
  /// change to the original replaces the copy's contents.
  Tensor contents(const Handle& handle, Location where = {}) const;
  /// Allocates now what the first call would.
  void load() const;
  bool is_loaded() const;
  /// The size of the memory that intermediates take turns in.
  std::int64_t scratch_bytes() const;
  /// Whether both are versions of one graph.
  bool shares_memory_with(const CompiledGraph& other) const;
  /// As `Graph::release`.
  void release() const;
  bool operator==(const CompiledGraph&) const = default;

 private:
  friend class Graph;
  explicit CompiledGraph(std::shared_ptr<detail::Version> version) : version_(std::move(version)) {}
  std::shared_ptr<detail::Version> version_;
};

/// A function of tensors, made of operators that run in turn on the virtual NPU. Its body runs once
/// for each set of input types.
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
  using BodyArgument = std::variant<Handle, Expression>;
  using Body = std::function<Returned(const std::vector<BodyArgument>&)>;

  /// Tensors come before per-call values. `body` takes a `Handle` or an `Expression` for each, or
  /// all as one vector. It returns nothing, a handle, several, or a `Returned`.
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

  /// For messages.
  std::string name = "graph";
  /// Applies to what is recorded from now on.
  std::optional<Profile> profile;

  /// Runs the body on handles. Nothing is built or kept.
  Recording record(const InputTypes& types, Location where = {}) const;
  /// Records, compiles each step, and keeps the result as the version for these types.
  CompiledGraph compile(const InputTypes& types, const CompileOptions& options = {},
                        Location where = {});
  std::vector<CompiledGraph> versions() const;

  /// Calls the version for the inputs' types, and compiles it if there is none. An optional input
  /// is left out with an empty tensor, or by ending the list early.
  Results call(const std::vector<Tensor>& inputs, const Values& values = {}, Location where = {});
  /// The same, with tensors and values in the order of the parameters.
  template <class... Args>
  Results operator()(const Args&... arguments) {
    std::vector<Tensor> inputs;
    Values values;
    (sort_argument(arguments, inputs, values), ...);
    return call(inputs, values, where_);
  }
  /// Runs each step's reference on the host, with states of its own.
  Results reference(const std::vector<Tensor>& inputs, const Values& values = {},
                    Location where = {});
  /// Inside another graph's body: records this one there, under its own profile if it has one.
  Returned record_inline(const std::vector<Handle>& inputs,
                         const std::map<std::string, Expression>& values = {},
                         Location where = {}) const;

  /// Says that the body would now record something else, for example because it captures another
  /// weight. Each version is compiled again, with its options, when `call` next needs it. States
  /// keep their contents.
  void invalidate();
  /// `version` itself, unless the graph has been invalidated since: then, the same compiled again.
  CompiledGraph up_to_date(const CompiledGraph& version, Location where = {});

  /// Frees the device's memory, so that states return to zero. Versions stay compiled.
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

/// Calls `first` once and then `body` again and again, each time with the values that the call
/// before it carried. Every call's indices are checked.
class CarriedLoop {
 public:
  /// Both are versions of one graph, and `body` has no inputs and reads only carried values.
  CarriedLoop(CompiledGraph first, CompiledGraph body, Location where = {});

  Results start(const std::vector<Tensor>& inputs, const Values& values, Location where = {});
  Results next(Location where = {});
  /// Makes later steps run `body`, which `Graph::up_to_date` gave for the one that they ran so far.
  void replace_body(CompiledGraph body, Location where = {});

 private:
  CompiledGraph first_;
  CompiledGraph body_;
  std::optional<Values> carry_;
};

}  // namespace ironsand
