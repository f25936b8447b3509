#pragma once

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

/// No choice of tunables fits the device, or the given ones do not.
struct Unresolvable : Error {
  using Error::Error;
};

/// The arguments of one call, on the host: a tensor of the declared type for each operand that
/// exists, then each per-call value.
class HostCall {
 public:
  explicit HostCall(std::span<const Argument> arguments) : arguments_(arguments) {}

  const Tensor& operator[](const Slot& slot) const {
    return std::get<Tensor>(arguments_[slot.position()]);
  }
  std::int64_t operator[](const PerCall& value) const {
    return std::get<std::int64_t>(arguments_[value.position()]);
  }
  std::span<const Argument> arguments() const { return arguments_; }

 private:
  std::span<const Argument> arguments_;
};

/// The same arguments, as the sequence sees them.
class TracedCall {
 public:
  explicit TracedCall(const std::vector<SequenceArgument>& arguments) : arguments_(arguments) {}

  Array operator[](const Slot& slot) const { return arguments_[slot.position()]; }
  Value operator[](const PerCall& value) const { return arguments_[value.position()]; }

 private:
  const std::vector<SequenceArgument>& arguments_;
};

/// Names of per-call values.
using ValueNames = std::set<std::string, std::less<>>;

/// What an operator's author subclasses. Its members declare it, in order, and its overrides say
/// what it means. Users hold one through an `Operator`.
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
  using In = SlotFor<SlotUse::in>;
  using Out = SlotFor<SlotUse::out>;
  using InOut = SlotFor<SlotUse::in_out>;
  using Launch = std::function<void(std::span<const Argument>)>;

  OperatorDefinition() = default;
  OperatorDefinition(const OperatorDefinition&) = delete;
  OperatorDefinition& operator=(const OperatorDefinition&) = delete;
  virtual ~OperatorDefinition() = default;

  /// Sets params from the shape that a step gives for one operand.
  virtual void infer(const Slot& slot, const Shape& shape) { slot.infer_from(shape); }
  /// Computes the params that follow from others, and refuses those that make no sense.
  virtual void validate() {}
  /// Fills every tunable that has no value, for `device()`.
  virtual void resolve() {}
  /// Refuses tunables that do not suit the params or `device()`.
  virtual void compatible() const {}
  /// The values that the tuner tries for a tunable, once this is resolved. Some may be refused. By
  /// default: both truth values; every choice of a string; and for an integer, the doublings,
  /// halvings and divisors of the operands' lengths that are within 16 times its value.
  virtual std::vector<FieldValue> candidates(const Field& tunable) const;

  /// Every call starts from the state of a load, so a worker may hold an object for ever.
  virtual Design design() const = 0;
  /// Writes the outputs, on the host. It must not read tunables, which may have no value yet. A
  /// coded input may come in either form, so read it through `Slot::logical_form`.
  virtual void reference(const HostCall& call) const = 0;
  /// How far the device may be from the reference. With none, a graph cannot check the step.
  virtual std::optional<Tolerance> tolerance() const { return std::nullopt; }
  /// How many arithmetic operations a call makes. By default, one for each output element.
  virtual std::int64_t operations() const;

  /// The operand as the design wants it. Where that is not `slot.device_type()`, a call copies it
  /// to and from a buffer of this type: longer dimensions are padded with zeros, and a wider dtype
  /// holds the same bits in its low end. That is how a design takes sizes that its tiles do not
  /// divide.
  virtual Type staged_type(const Slot& slot) const { return slot.device_type(); }
  /// Whether the design is right when `input` and `output` are the very same memory. Otherwise, and
  /// whenever they overlap in part, the input is copied before the design runs.
  virtual bool works_in_place(const Slot& /*input*/, const Slot& /*output*/) const { return false; }
  /// Runs the design. Override it if the host must read an operand to work out the arguments.
  virtual void dispatch(const HostCall& call, const Launch& launch) const {
    launch(call.arguments());
  }
  /// The name of the base class that it has in Python's `iron.common`.
  virtual std::string family() const { return "Operator"; }

  const std::string& name() const { return name_; }
  /// "AXPY(size=2048, scalar_factor=3.0)".
  std::string text() const;
  /// The line that made the operator.
  Location where() const { return where_; }
  /// The device that it is resolved for, else the current one.
  Device device() const { return device_ ? *device_ : current_device(); }
  const std::vector<Field*>& fields() const { return fields_; }
  /// Null if there is none of that name.
  Field* find_field(std::string_view name) const;
  const std::vector<Slot*>& declared_slots() const { return declared_slots_; }
  /// The operands that exist.
  const std::vector<const Slot*>& slots() const { return slots_; }
  const std::vector<PerCall*>& values() const { return values_; }

  /// Throws an error that names the operator; it is `Unresolvable` once a device is being fitted.
  [[noreturn]] void refuse(const std::string& reason) const;
  /// Lets Ctrl-C end a long `reference`, by an exception. Call it every few milliseconds of work.
  static void check_interrupt();
  /// Refuses unless `field` is a multiple of `unit`, which `meaning` may explain.
  void require_multiple(const Field& field, std::int64_t unit,
                        const std::string& meaning = {}) const;
  /// What the sequence takes: each staged operand, flat, then an int32 for each per-call value.
  std::vector<Type> parameters() const;

 protected:
  /// Gives `program` its sequence, and finishes it.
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
