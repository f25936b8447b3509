#pragma once

/// @file
/// Declares what a call of an operator passes: a tensor for each operand, and then an integer for
/// each per-call value.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/ops/field.hpp"

namespace ironsand {

/// One dimension of an operand, written as a number, a param, or `{flag, if_true, if_false}`.
class Extent {
 public:
  /// Makes a dimension that always has this length.
  Extent(std::int64_t length) : length_(length) {}
  /// Makes a dimension whose length is a param. If that is optional and has no value, the dimension
  /// is left out.
  Extent(Field& param) : param_(&param) {}
  /// Makes a dimension that is one of two, as a flag decides.
  Extent(const Field& flag, const Extent& if_true, const Extent& if_false)
      : flag_(&flag), sides_{if_false, if_true} {}

  /// Returns the param that gives the length with the flags as they are, or null if a number gives
  /// it.
  Field* param() const { return chosen().param_; }
  /// Returns the size of the dimension, or nothing while its param has no integer value.
  std::optional<std::int64_t> length() const;

 private:
  const Extent& chosen() const;

  std::int64_t length_ = 0;
  Field* param_ = nullptr;
  const Field* flag_ = nullptr;
  std::vector<Extent> sides_;
};

/// The element type of an operand, which is either fixed or held by a param.
class SlotDType {
 public:
  /// Makes the element type always this one.
  SlotDType(DType dtype = DType::bf16) : fixed_(dtype) {}
  /// Makes the element type whatever `param` holds.
  SlotDType(const Field& param) : param_(&param) {}
  /// Returns the element type with the param as it is now.
  DType get() const { return param_ != nullptr ? std::get<DType>(param_->value()) : fixed_; }

 private:
  DType fixed_ = DType::bf16;
  const Field* param_ = nullptr;
};

class Slot;

/// Says that the device reads a bfloat16 input as the coded rows of
/// `<ironsand/core/weight_formats.hpp>`.
struct Coding {
  /// A flag that turns the coding on. With none, it is always on.
  const Field* when = nullptr;
  /// How many exceptions a row has room for.
  Extent capacity = 15;
};

/// The element type of an operand, and its other properties beyond its dimensions.
struct SlotOptions {
  /// The type of its elements, which is bf16 by default.
  SlotDType dtype = {};
  /// If it is given, the operand exists only while this flag is true. A step that names the operand
  /// sets the flag.
  Field* when = nullptr;
  /// If it is given, this output takes in a graph the shape in which that input was passed.
  const Slot* like = nullptr;
  /// If it is given, the device reads this input in a compressed form.
  std::optional<Coding> coded = {};
};

/// Which way an operand's data goes.
enum class SlotUse {
  in,      ///< The operator only reads it.
  out,     ///< The operator only writes it.
  in_out,  ///< The operator reads it and changes it in place.
};

/// One tensor operand of an operator. Declare it as an `In`, an `Out` or an `InOut`.
///
/// A graph's step infers the params among its dimensions from the shape of the tensor. To reach the
/// declared number of dimensions, that shape's leading axes are merged, or ones are put in front.
class Slot {
 public:
  /// Adds the operand to `owner`, after those that were declared before it.
  Slot(OperatorDefinition* owner, std::string name, SlotUse use, std::vector<Extent> extents,
       SlotOptions options);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  /// Returns what messages and keywords call the operand.
  const std::string& name() const { return name_; }
  /// Returns whether it is an input, an output or both.
  SlotUse use() const { return use_; }
  /// Returns true for an `In` and for an `InOut`.
  bool is_read() const { return use_ != SlotUse::out; }
  /// Returns true for an `Out` and for an `InOut`.
  bool is_written() const { return use_ != SlotUse::in; }
  /// Returns its element type and the other properties that it was declared with.
  const SlotOptions& options() const { return options_; }
  /// Lets a derived class change the element type of its base's operand.
  void set_dtype(SlotDType dtype) { options_.dtype = dtype; }
  /// Lets a derived class change the dimensions of its base's operand.
  void set_extents(std::vector<Extent> extents) { extents_ = std::move(extents); }
  /// Returns false if a flag has turned the operand off, so that calls do not pass it.
  bool exists() const;
  /// Returns its place among the arguments of a call, from 0.
  std::size_t position() const { return position_; }

  /// Returns its dimensions, without those that an optional param leaves out.
  std::vector<Extent> extents() const;
  /// Returns its dtype and shape as a step infers them and a reference reads them. Throws
  /// `TypeError` if a dimension has no value yet.
  Type type() const;
  /// Gives each param among its dimensions the length that `shape` has there. Throws if a length
  /// that is already known differs.
  void infer_from(const Shape& shape) const;

  /// Returns whether a call passes it as coded rows, which may depend on a tunable.
  bool is_coded() const;
  /// Returns what a call passes, which is `type()` or else the bytes of its coded rows.
  Type device_type() const;
  /// Converts a tensor of `type()` to one of `device_type()`. Throws if a row has more exceptions
  /// than the coding has room for.
  Tensor device_form(const Tensor& logical, Location where = {}) const;
  /// Undoes `device_form`. A tensor that is not coded is returned as it is.
  Tensor logical_form(const Tensor& stored, Location where = {}) const;

 private:
  friend class OperatorDefinition;
  const OperatorDefinition* owner_;
  std::string name_;
  SlotUse use_;
  std::vector<Extent> extents_;
  SlotOptions options_;
  std::size_t position_ = 0;
};

/// An operand whose direction is part of its type. It is what `In`, `Out` and `InOut` stand for.
template <SlotUse direction>
struct SlotFor : Slot {
  /// Adds the operand to `owner`, with its dimensions outermost first.
  SlotFor(OperatorDefinition* owner, std::string name, std::vector<Extent> extents,
          SlotOptions options = {})
      : Slot(owner, std::move(name), direction, std::move(extents), std::move(options)) {}
};

/// An int32 argument of an operator that can change from call to call without a new compile.
class PerCall {
 public:
  /// Declares a value of `owner` that is 0 unless a call gives it.
  PerCall(OperatorDefinition* owner, std::string name) : PerCall(owner, std::move(name), nullptr) {}
  /// Declares a value that says how much of the dimension `bounded` a call uses, from 0 to all of
  /// it. By default a call uses all, and in a graph `x[:n]` gives the value. Past that bound,
  /// inputs may hold anything, even NaNs, and outputs are left undefined.
  PerCall(OperatorDefinition* owner, std::string name, const Field& bounded)
      : PerCall(owner, std::move(name), &bounded) {}
  PerCall(const PerCall&) = delete;
  PerCall& operator=(const PerCall&) = delete;

  /// Returns the key under which a call gives it.
  const std::string& name() const { return name_; }
  /// Returns the param whose use it limits, or null if it is a plain number.
  const Field* bounded() const { return bounded_; }
  /// Returns false if every call passes the default, which allows a simpler design.
  bool varies() const { return varies_; }
  /// Returns what a call passes if it gives nothing: the whole of a bounded dimension, or else 0.
  std::int64_t default_value() const;
  /// Returns its place among the arguments of a call, where it follows all the tensors.
  std::size_t position() const { return position_; }

 private:
  friend class OperatorDefinition;
  PerCall(OperatorDefinition* owner, std::string name, const Field* bounded);

  std::string name_;
  const Field* bounded_;
  bool varies_ = false;
  std::size_t position_ = 0;
};

}  // namespace ironsand
