#pragma once

// What a call of an operator passes: tensors, then integers.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/ops/field.hpp"

namespace ironsand {

/// One dimension of an operand: a number, a param, or `{flag, if_true, if_false}`. An optional
/// param that has no value leaves the dimension out.
class Extent {
 public:
  Extent(std::int64_t length) : length_(length) {}
  Extent(Field& param) : param_(&param) {}
  Extent(const Field& flag, const Extent& if_true, const Extent& if_false)
      : flag_(&flag), sides_{if_false, if_true} {}

  /// The param that it stands for now, or null for a number.
  Field* param() const { return chosen().param_; }
  std::optional<std::int64_t> length() const;

 private:
  const Extent& chosen() const;

  std::int64_t length_ = 0;
  Field* param_ = nullptr;
  const Field* flag_ = nullptr;
  std::vector<Extent> sides_;
};

/// A dtype, or the param that holds one.
class SlotDType {
 public:
  SlotDType(DType dtype = DType::bf16) : fixed_(dtype) {}
  SlotDType(const Field& param) : param_(&param) {}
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

struct SlotOptions {
  SlotDType dtype = {};
  /// The operand exists only if this flag is true. A step that names the operand sets the flag.
  Field* when = nullptr;
  /// In a graph, this output takes the shape that the input was given in.
  const Slot* like = nullptr;
  std::optional<Coding> coded = {};
};

enum class SlotUse { in, out, in_out };

/// One tensor operand. A step infers the params of its dimensions from the tensor's shape, whose
/// leading axes are merged, or filled with ones, to reach the declared rank.
class Slot {
 public:
  Slot(OperatorDefinition* owner, std::string name, SlotUse use, std::vector<Extent> extents,
       SlotOptions options);
  Slot(const Slot&) = delete;
  Slot& operator=(const Slot&) = delete;

  const std::string& name() const { return name_; }
  SlotUse use() const { return use_; }
  bool is_read() const { return use_ != SlotUse::out; }
  bool is_written() const { return use_ != SlotUse::in; }
  const SlotOptions& options() const { return options_; }
  /// For a subclass that changes its base's operand.
  void set_dtype(SlotDType dtype) { options_.dtype = dtype; }
  /// The same, for its dimensions.
  void set_extents(std::vector<Extent> extents) { extents_ = std::move(extents); }
  bool exists() const;
  /// Its place among the arguments of a call.
  std::size_t position() const { return position_; }

  /// The dimensions that it has with the params as they are.
  std::vector<Extent> extents() const;
  /// As a step infers it and a reference reads it.
  Type type() const;
  /// Gives each param of its dimensions the value that `shape` has there.
  void infer_from(const Shape& shape) const;

  /// Whether a call passes it as coded rows. That may depend on a tunable.
  bool is_coded() const;
  /// What a call passes: `type()`, or the bytes of its coded rows.
  Type device_type() const;
  /// A tensor of `type()` as one of `device_type()`. Throws if a row has too many exceptions.
  Tensor device_form(const Tensor& logical, Location where = {}) const;
  /// The way back. A tensor that is not coded is returned as it is.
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

template <SlotUse direction>
struct SlotFor : Slot {
  SlotFor(OperatorDefinition* owner, std::string name, std::vector<Extent> extents,
          SlotOptions options = {})
      : Slot(owner, std::move(name), direction, std::move(extents), std::move(options)) {}
};

/// An int32 that can change from call to call, with no new compile.
class PerCall {
 public:
  /// Is 0 unless a call gives it.
  PerCall(OperatorDefinition* owner, std::string name) : PerCall(owner, std::move(name), nullptr) {}
  /// How much of the dimension `bounded` a call uses, from 0 to all of it, which is the default. In
  /// a graph, `x[:n]` gives it. Inputs past it may hold anything, NaNs too, and outputs past it are
  /// free to.
  PerCall(OperatorDefinition* owner, std::string name, const Field& bounded)
      : PerCall(owner, std::move(name), &bounded) {}
  PerCall(const PerCall&) = delete;
  PerCall& operator=(const PerCall&) = delete;

  const std::string& name() const { return name_; }
  const Field* bounded() const { return bounded_; }
  /// False if every call passes the default, so that the design may be a simpler one.
  bool varies() const { return varies_; }
  std::int64_t default_value() const;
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
