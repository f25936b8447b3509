#pragma once

/// @file
/// The base class for writing an operator of your own. An operator is a design with named settings
/// and operands, together with a host function that computes the same result.

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ironsand/core/diagnostic.hpp"
#include "ironsand/core/tolerance.hpp"
#include "ironsand/ops/slot.hpp"
#include "ironsand/runtime/executable.hpp"

namespace ironsand {

/// Thrown when no choice of an operator's tunables fits the device, or when the given ones do not.
struct Unresolvable : Error {
  using Error::Error;
};

/// The arguments of one call of an operator, as the host sees them. There is a tensor of the
/// declared type for each operand that exists, and then each per-call value.
class HostCall {
 public:
  /// Refers to arguments such as `Operator::arguments` returns, which must outlive it.
  explicit HostCall(std::span<const Argument> arguments) : arguments_(arguments) {}

  /// Returns the tensor that the call passes for an operand.
  const Tensor& operator[](const Slot& slot) const {
    return std::get<Tensor>(arguments_[slot.position()]);
  }
  /// Returns the integer that the call passes for a per-call value.
  std::int64_t operator[](const PerCall& value) const {
    return std::get<std::int64_t>(arguments_[value.position()]);
  }
  /// Returns all the tensors and integers, in the order in which the design takes them.
  std::span<const Argument> arguments() const { return arguments_; }

 private:
  std::span<const Argument> arguments_;
};

/// The arguments of a call of an operator, as its sequence sees them while it is traced.
class TracedCall {
 public:
  /// Refers to a sequence's arguments, which must outlive it. `OperatorDefinition::finish` makes
  /// one.
  explicit TracedCall(const std::vector<SequenceArgument>& arguments) : arguments_(arguments) {}

  /// Returns the host tensor of an operand, as a flat array to fill from or drain into.
  Array operator[](const Slot& slot) const { return arguments_[slot.position()]; }
  /// Returns a per-call value as a traced int32.
  Value operator[](const PerCall& value) const { return arguments_[value.position()]; }

 private:
  const std::vector<SequenceArgument>& arguments_;
};

/// A choice among an operator's per-call values, such as those that may vary.
using ValueNames = std::set<std::string, std::less<>>;

/// The class that an operator's author derives from. Its members declare the operator's settings
/// and operands, in order, and its overrides say what it does. Users hold one through an
/// `Operator`.
///
/// A param is a setting that says what is computed. A tunable says only how the work is laid out on
/// the array, and must not change the result.
///
///     struct Reverse : OperatorDefinition {
///       Param<> size{this, "size"};
///       Tunable<> tile_size{this, "tile_size"};
///       In x{this, "x", {size}};
///       Out y{this, "y", {size}, {.like = &x}};
///
///       void resolve() override { tile_size.default_to(...); }
///       Design design() const override {
///         Program program(device());
///         ...
///         return finish(program, [&](const TracedCall& call) { in.prod().fill(call[x]); ... });
///       }
///       void reference(const HostCall& call) const override { ... }
///     };
class OperatorDefinition {
 public:
  /// Declares an operand that the operator only reads.
  using In = SlotFor<SlotUse::in>;
  /// Declares an operand that the operator only writes.
  using Out = SlotFor<SlotUse::out>;
  /// Declares an operand that the operator reads and then changes in place.
  using InOut = SlotFor<SlotUse::in_out>;
  /// Runs the operator's design once, on the arguments that it is given.
  using Launch = std::function<void(std::span<const Argument>)>;

  /// Starts with no settings or operands. The members of the derived class add themselves.
  OperatorDefinition() = default;
  OperatorDefinition(const OperatorDefinition&) = delete;
  OperatorDefinition& operator=(const OperatorDefinition&) = delete;
  virtual ~OperatorDefinition() = default;

  /// Sets params from the shape of the tensor that a graph's step gives for one operand. By
  /// default, each param among the operand's dimensions takes the length that it has there.
  virtual void infer(const Slot& slot, const Shape& shape) { slot.infer_from(shape); }
  /// Override this to compute the params that follow from others, and to `refuse` those that make
  /// no sense on any device.
  virtual void validate() {}
  /// Override this to give a value to every tunable that has none, so that it suits `device()`.
  virtual void resolve() {}
  /// Override this to `refuse` tunables that do not suit the params or `device()`.
  virtual void compatible() const {}
  /// Returns the values that the tuner tries for a tunable, once the operator is resolved. Some of
  /// them may be refused.
  ///
  /// By default these are both truth values, or every choice of a string. For an integer they are
  /// its doublings and halvings and the divisors of the operands' lengths, within a factor of 16 of
  /// its value.
  virtual std::vector<FieldValue> candidates(const Field& tunable) const;

  /// Builds the workers and the sequence, and usually ends with `finish`. Every call starts from
  /// the state of a fresh load, so a worker need not release what it holds at the end.
  virtual Design design() const = 0;
  /// Computes the expected outputs on the host, and writes them into the call's tensors. It must
  /// not read tunables, which may have no value yet. A coded input may come in either form, so read
  /// it through `Slot::logical_form`.
  virtual void reference(const HostCall& call) const = 0;
  /// Returns how far the device's result may be from the reference. Without one, a graph cannot
  /// check the step.
  virtual std::optional<Tolerance> tolerance() const { return std::nullopt; }
  /// Returns how many arithmetic operations a call makes. By default that is one for each output
  /// element.
  virtual std::int64_t operations() const;

  /// Returns the type in which the design wants an operand. This is how a design takes sizes that
  /// its tiles do not divide.
  ///
  /// If the type differs from `slot.device_type()`, each call copies the operand to and from a
  /// buffer of this type. Longer dimensions are padded with zeros, and a wider dtype holds the same
  /// bits in its low end.
  virtual Type staged_type(const Slot& slot) const { return slot.device_type(); }
  /// Returns whether the design is still right when `input` and `output` are the very same memory.
  /// If it is not, and whenever they overlap only in part, the input is copied before the design
  /// runs.
  virtual bool works_in_place(const Slot& /*input*/, const Slot& /*output*/) const { return false; }
  /// Runs the design by calling `launch`. Override it if the host must read an operand to work out
  /// the arguments.
  virtual void dispatch(const HostCall& call, const Launch& launch) const {
    launch(call.arguments());
  }
  /// Returns the name of the base class that the operator has in Python's `iron.common`.
  virtual std::string family() const { return "Operator"; }

  /// Returns the name of the operator's class, such as "AXPY".
  const std::string& name() const { return name_; }
  /// Returns the name with the settings that have values, such as "AXPY(size=2048,
  /// scalar_factor=3.0)".
  std::string text() const;
  /// Returns the line of the user's program that made the operator.
  Location where() const { return where_; }
  /// Returns the device that the operator is resolved for, or else the current device.
  Device device() const { return device_ ? *device_ : current_device(); }
  /// Returns the params and tunables, in the order in which they are declared.
  const std::vector<Field*>& fields() const { return fields_; }
  /// Returns the param or tunable called `name`, or null if there is none.
  Field* find_field(std::string_view name) const;
  /// Returns every operand, including those that a flag has turned off.
  const std::vector<Slot*>& declared_slots() const { return declared_slots_; }
  /// Returns the operands that a call passes, in order. The list is empty until `validate` has run.
  const std::vector<const Slot*>& slots() const { return slots_; }
  /// Returns the per-call values, in the order in which they are declared.
  const std::vector<PerCall*>& values() const { return values_; }

  /// Throws an error that gives the operator's settings and then `reason`. From `resolve` on, the
  /// error is an `Unresolvable`.
  [[noreturn]] void refuse(const std::string& reason) const;
  /// Throws if Ctrl-C has been pressed. A long `reference` should call it after every few
  /// milliseconds of work.
  static void check_interrupt();
  /// Refuses the operator unless `field` has no value or is a multiple of `unit`. The message uses
  /// `meaning` to say where the unit comes from.
  void require_multiple(const Field& field, std::int64_t unit,
                        const std::string& meaning = {}) const;
  /// Returns the types that the sequence takes: each operand in its staged type but flat, and then
  /// an int32 for each per-call value.
  std::vector<Type> parameters() const;

 protected:
  /// Adds a sequence with the operator's `parameters()` to `program`, and returns the finished
  /// design.
  Design finish(Program& program, const std::function<void(const TracedCall&)>& sequence) const;

 private:
  friend class Field;
  friend class Slot;
  friend class PerCall;
  friend class Operator;
  friend class OperatorClass;
  void give(const Fields& fields);
  /// Validates, once every param is given.
  void complete(const ValueNames& varying);

  std::string name_;
  Location where_ = Location::unknown();
  std::optional<Device> device_;
  std::vector<Field*> fields_;
  std::vector<Slot*> declared_slots_;
  std::vector<const Slot*> slots_;
  std::vector<PerCall*> values_;
};

}  // namespace ironsand
