#pragma once

/// @file
/// Makes an operator from its name and settings, and runs it on its own, outside a graph.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/ops/definition.hpp"

namespace ironsand {

/// The integers that one call gives for an operator's or a graph's per-call values, by name.
using Values = std::map<std::string, std::int64_t, std::less<>>;

/// A kind of operator, such as "GEMM", before it has any settings. Copies refer to the same kind.
class OperatorClass {
 public:
  /// Makes a new definition in which every field has its default.
  using Factory = std::function<std::unique_ptr<OperatorDefinition>()>;

  /// Looks up the class called `name` in the catalog, so that a name can be passed wherever a class
  /// is taken. Throws `KeyError` if there is none.
  OperatorClass(const char* name, Location where = {});
  /// Makes a new class, which is not yet in the catalog. A profile's entries for `base` apply to it
  /// too.
  OperatorClass(std::string name, Factory factory, std::string summary = {},
                const std::optional<OperatorClass>& base = {});
  /// Makes a new class from a type that derives from `OperatorDefinition`.
  template <class Definition>
  static OperatorClass of(std::string name, std::string summary = {}) {
    return {std::move(name), [] { return std::make_unique<Definition>(); }, std::move(summary)};
  }

  /// Returns what steps, profiles and messages call it.
  const std::string& name() const;
  /// Returns its one-line description, which may be empty.
  const std::string& summary() const;
  /// Returns true if this is `other`, or has it among its bases.
  bool is_a(const OperatorClass& other) const;
  /// Two classes are equal only if one is a copy of the other. Having the same name is not enough.
  bool operator==(const OperatorClass& other) const { return node_ == other.node_; }

  /// Returns a definition with its defaults and the `given` fields, which has not been validated
  /// yet. Throws for an unknown field or a wrong value.
  std::unique_ptr<OperatorDefinition> draft(const Fields& given = {}, Location where = {}) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

/// Returns the built-in classes and any that were added, sorted by name.
std::vector<OperatorClass> catalog();
/// Returns the built-in or added class called `name`, or nothing if there is none.
std::optional<OperatorClass> find_in_catalog(std::string_view name);
/// Lets steps and saved profiles name the class, and returns it. Throws if another class has its
/// name. It can be called at namespace scope, as in `const auto axpy =
/// add_to_catalog(OperatorClass::of<Axpy>("AXPY", "..."));`.
OperatorClass add_to_catalog(const OperatorClass& kind, Location where = {});

/// An operator with its settings. It is immutable, and cheap to copy.
///
///     const Operator axpy("AXPY", {{"size", 2048}, {"scalar_factor", 1.5}});
///     LoadedOperator(axpy).call({a, b, y});
///     compare(y, axpy.reference({a, b})[0], axpy.tolerance());
class Operator {
 public:
  /// Makes an operator of a class, and checks its settings. Throws if one is missing, unknown or
  /// refused.
  explicit Operator(const OperatorClass& kind, const Fields& fields = {}, Location where = {});
  /// Makes an operator as a graph's step does. Its calls may give the per-call values that are
  /// named in `varying`, and its tunables are checked only when it is resolved.
  Operator(OperatorClass kind, Fields fields, ValueNames varying, Location where);

  /// Returns the class that it was made from.
  const OperatorClass& kind() const;
  /// Returns what its class is called, such as "AXPY".
  const std::string& name() const { return kind().name(); }
  /// Returns its name with its settings, as messages print it.
  std::string text() const { return definition().text(); }
  /// Returns the object that holds its fields and operands.
  const OperatorDefinition& definition() const;

  /// Returns the value of a setting, which is `std::monostate` for a tunable that has none yet.
  /// Throws `KeyError` for an unknown name.
  const FieldValue& field(std::string_view name, Location where = {}) const;
  /// Returns the value of a setting as a `T`. Throws `std::bad_variant_access` if it has another
  /// type or no value.
  template <class T = std::int64_t>
  T get(std::string_view name, Location where = {}) const {
    return std::get<T>(field(name, where));
  }
  /// Returns the settings that it was made with, without any defaults.
  const Fields& given() const;
  /// Returns the names of the per-call values that its calls may give.
  const ValueNames& varying() const;

  /// Returns a copy with some settings changed. It keeps the other tunables, and computes derived
  /// params again.
  Operator replace(const Fields& changes, Location where = {}) const;
  /// Returns a copy whose calls may give exactly these per-call values.
  Operator with_varying(const ValueNames& names) const;
  /// Returns a copy in which every tunable has a value that suits `device`. By default that is the
  /// device which it is already resolved for, or else the current one. Throws `Unresolvable` if
  /// nothing fits.
  Operator resolved(const std::optional<Device>& device = {}) const;
  /// Returns whether its tunables have been filled and checked for a device.
  bool is_resolved() const;

  /// Resolves the operator, and builds its workers and its sequence.
  Design design() const { return resolved().definition().design(); }
  /// Resolves the operator, and returns how far its result may be from the reference, if it says.
  std::optional<Tolerance> tolerance() const { return resolved().definition().tolerance(); }
  /// Computes the expected result on the host. It takes a tensor for each operand that is read, and
  /// returns one for each that is written.
  std::vector<Tensor> reference(const std::vector<Tensor>& inputs, const Values& values = {},
                                Location where = {}) const;
  /// Compares each written operand of `actual` with that of `expected`, as far as the call's bounds
  /// reach. `inputs` is the call as it was before either of them wrote anything.
  std::vector<Verdict> judge(const HostCall& inputs, const HostCall& actual,
                             const HostCall& expected, const Tolerance& tolerance) const;

  /// Checks that there is a fitting tensor for each operand, and returns them followed by the
  /// per-call values. A coded operand may be in either form.
  std::vector<Argument> arguments(const std::vector<Tensor>& operands, const Values& values,
                                  Location where = {}) const;
  /// Two operators are equal if they have the same class, settings, varying values and device. They
  /// then have the same design.
  bool operator==(const Operator& other) const;

 private:
  struct Node;
  explicit Operator(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

/// An operator that is compiled and loaded on the virtual NPU. Calls from several threads run one
/// at a time. A call first rebuilds any kernel whose file has changed.
class LoadedOperator {
 public:
  /// Resolves `op`, and loads its design into `tiles`.
  explicit LoadedOperator(const Operator& op, const SharedTiles& tiles = {},
                          const Options& options = Options::from_environment());

  /// Returns the operator as it was resolved, with every tunable filled in.
  const Operator& op() const { return op_; }
  /// Runs the operator on a tensor for each operand, in order. `values` may give only those that
  /// vary. An input may share memory with an output, and is then read as it was before the call.
  CallResult call(const std::vector<Tensor>& operands, const Values& values = {},
                  Location where = {});
  /// Does what `call` does without checking the arguments, which must be as `Operator::arguments`
  /// returns them.
  CallResult run(const HostCall& call, Location where = {});

 private:
  Operator op_;
  SharedTiles tiles_;
  Options options_;
  Executable executable_;
  std::vector<Tensor> staging_;  // One for each operand, or none at all if nothing is staged.
  std::unique_ptr<std::mutex> mutex_ = std::make_unique<std::mutex>();
};

}  // namespace ironsand
