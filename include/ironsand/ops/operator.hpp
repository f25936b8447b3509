#pragma once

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

/// Per-call integers by name.
using Values = std::map<std::string, std::int64_t, std::less<>>;

/// A kind of operator: a name, and a way to make its definition. Copies are the same kind.
class OperatorClass {
 public:
  using Factory = std::function<std::unique_ptr<OperatorDefinition>()>;

  /// The catalog's class of that name.
  OperatorClass(const char* name, Location where = {});
  /// A profile's entries for `base` apply to this class too.
  OperatorClass(std::string name, Factory factory, std::string summary = {},
                const std::optional<OperatorClass>& base = {});
  template <class Definition>
  static OperatorClass of(std::string name, std::string summary = {}) {
    return {std::move(name), [] { return std::make_unique<Definition>(); }, std::move(summary)};
  }

  const std::string& name() const;
  const std::string& summary() const;
  bool is_a(const OperatorClass& other) const;
  bool operator==(const OperatorClass& other) const { return node_ == other.node_; }

  /// A definition with its defaults and `given`, not yet validated.
  std::unique_ptr<OperatorDefinition> draft(const Fields& given = {}, Location where = {}) const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

/// The built-in classes, and any that were added, by name.
std::vector<OperatorClass> catalog();
std::optional<OperatorClass> find_in_catalog(std::string_view name);
/// Lets steps and saved profiles name the class. At namespace scope, it is all that a new built-in
/// operator needs: `const auto axpy = add_to_catalog(OperatorClass::of<Axpy>("AXPY", "..."));`.
OperatorClass add_to_catalog(const OperatorClass& kind, Location where = {});

/// An operator with its settings. It is immutable, and cheap to copy.
///
///     const Operator axpy("AXPY", {{"size", 2048}, {"scalar_factor", 1.5}});
///     LoadedOperator(axpy).call({a, b, y});
///     compare(y, axpy.reference({a, b})[0], axpy.tolerance());
class Operator {
 public:
  explicit Operator(const OperatorClass& kind, const Fields& fields = {}, Location where = {});
  /// As a step makes it: calls may give the `varying` values, and tunables are checked later.
  Operator(OperatorClass kind, Fields fields, ValueNames varying, Location where);

  const OperatorClass& kind() const;
  const std::string& name() const { return kind().name(); }
  std::string text() const { return definition().text(); }
  const OperatorDefinition& definition() const;

  /// A field's value: "not given" for a tunable that is still open.
  const FieldValue& field(std::string_view name, Location where = {}) const;
  template <class T = std::int64_t>
  T get(std::string_view name, Location where = {}) const {
    return std::get<T>(field(name, where));
  }
  /// The fields that it was made from.
  const Fields& given() const;
  const ValueNames& varying() const;

  /// A copy with other fields. It keeps the tunables, and computes derived params again.
  Operator replace(const Fields& changes, Location where = {}) const;
  /// A copy whose calls may give these per-call values.
  Operator with_varying(const ValueNames& names) const;
  /// A copy with every tunable filled and checked. By default, for the device that it is already
  /// resolved for, else the current one.
  Operator resolved(const std::optional<Device>& device = {}) const;
  bool is_resolved() const;

  Design design() const { return resolved().definition().design(); }
  std::optional<Tolerance> tolerance() const { return resolved().definition().tolerance(); }
  /// Takes a tensor for each operand that is read, and returns one for each that is written.
  std::vector<Tensor> reference(const std::vector<Tensor>& inputs, const Values& values = {},
                                Location where = {}) const;
  /// Compares each written operand of `actual` with that of `expected`, as far as the call's bounds
  /// reach. `inputs` is the call as it was before either wrote anything.
  std::vector<Verdict> judge(const HostCall& inputs, const HostCall& actual,
                             const HostCall& expected, const Tolerance& tolerance) const;

  /// Checks a tensor for each operand, and puts the values after them. A coded operand may be in
  /// either form.
  std::vector<Argument> arguments(const std::vector<Tensor>& operands, const Values& values,
                                  Location where = {}) const;
  /// The same class, fields, varying values and device: so, the same design.
  bool operator==(const Operator& other) const;

 private:
  struct Node;
  explicit Operator(std::shared_ptr<const Node> node) : node_(std::move(node)) {}
  std::shared_ptr<const Node> node_;
};

/// An operator compiled and loaded on the virtual NPU. Calls are serialised, and a call first
/// builds again any kernel whose file has changed.
class LoadedOperator {
 public:
  explicit LoadedOperator(const Operator& op, const SharedTiles& tiles = {},
                          const Options& options = Options::from_environment());

  /// Resolved.
  const Operator& op() const { return op_; }
  /// Takes a tensor for each operand, in order. Only values that vary may be given. An input may
  /// share memory with an output, and is then read as it was before the call.
  CallResult call(const std::vector<Tensor>& operands, const Values& values = {},
                  Location where = {});
  /// With arguments that are known to be right, as `Operator::arguments` gives them.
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
