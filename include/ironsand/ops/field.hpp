#pragma once

/// @file
/// The settings of an operator that are fixed when it is compiled, which are called its fields.

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/location.hpp"

namespace ironsand {

class OperatorDefinition;

/// The value of one setting. `std::monostate` means that none is given, and a choice among names is
/// a string.
using FieldValue =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, DType, AccessPattern>;

/// An operator's settings by name, as in `{{"size", 2048}, {"scalar_factor", 1.5}}`.
using Fields = std::map<std::string, FieldValue, std::less<>>;

/// Formats a value as Python would print it, such as `True`, `'tanh'` or `None`.
std::string text_of(const FieldValue& value);

/// Which values a field accepts, and how it is described.
struct FieldOptions {
  /// Lets a field with no default stay without a value. `validate` may then compute one.
  bool optional = false;
  /// If false, only the operator itself sets the field, and a user who gives it gets an error.
  bool settable = true;
  /// The least value that an integer field accepts.
  std::int64_t minimum = 1;
  /// The greatest value that an integer field accepts.
  std::int64_t maximum = std::numeric_limits<std::int32_t>::max();
  /// The values that a string field accepts. If this is empty, it accepts any.
  std::vector<std::string> choices = {};
  /// A sentence on what the field means, which Python's `help` shows.
  std::string help = {};
};

/// One setting of an operator, of any type. Declare it as a `Param` or a `Tunable`.
class Field {
 public:
  /// Adds the field to `owner`. `sort` is any value of the field's type, or `std::monostate` to
  /// accept every type. `preset` is its default.
  Field(OperatorDefinition* owner, std::string name, bool is_tunable, FieldValue sort,
        FieldValue preset, FieldOptions options);
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  /// Returns the key under which users and profiles give it.
  const std::string& name() const { return name_; }
  /// Returns true if it only says how the work is laid out, and false for a param.
  bool is_tunable() const { return is_tunable_; }
  /// Returns the limits and the description that it was declared with.
  const FieldOptions& options() const { return options_; }
  /// Returns what it holds now, which is `std::monostate` if nothing has set it.
  const FieldValue& value() const { return value_; }
  /// Returns whether it was given, has a default, or has been computed.
  bool has_value() const { return value_.index() != 0; }

  /// Returns `value` as this field would hold it, so that an integer may become a double and a name
  /// a dtype. Throws if it has the wrong type or is out of range.
  FieldValue checked(FieldValue value, Location where) const;
  /// Checks `value` as `checked` does, and stores it.
  void assign(FieldValue value);
  /// Stores `value` and forbids users to give another. It is for a derived class that settles what
  /// its base leaves open.
  void fix(FieldValue value);
  /// Lets a derived class change its base's default, and whether users may give the field.
  void redeclare(FieldValue preset, bool settable);

 protected:
  /// Returns the value, and throws `StateError` if there is none yet.
  const FieldValue& required() const;

 private:
  const OperatorDefinition* owner_;
  std::string name_;
  bool is_tunable_;
  FieldValue sort_;
  FieldValue value_;
  FieldOptions options_;
};

/// A field that can be used as a `T`. Where C++ does not convert it by itself, write `*field`.
/// Reading one that has no value throws `StateError`.
template <class T, bool tunable>
class TypedField : public Field {
 public:
  /// Declares a field of `owner` that has no default.
  TypedField(OperatorDefinition* owner, std::string name, FieldOptions options = {})
      : Field(owner, std::move(name), tunable, T{}, {}, std::move(options)) {}
  /// Declares a field of `owner` whose default is `preset`.
  TypedField(OperatorDefinition* owner, std::string name, T preset, FieldOptions options = {})
      : Field(owner, std::move(name), tunable, T{}, std::move(preset), std::move(options)) {}

  /// Returns the value as a `T`.
  const T& operator*() const { return std::get<T>(required()); }
  /// Reaches a member of the value.
  const T* operator->() const { return &**this; }
  /// Converts to the value, so that the field can stand in arithmetic.
  operator const T&() const { return **this; }
  /// Returns the value if there is one, and otherwise `fallback`.
  T value_or(const T& fallback) const { return has_value() ? **this : fallback; }
  /// Stores `value`, unless the field already has one.
  void default_to(const T& value) {
    if (!has_value()) assign(value);
  }
};

/// A setting that says what an operator computes. It is required unless it has a default or is
/// optional.
template <class T = std::int64_t>
using Param = TypedField<T, false>;

/// A setting that says how an operator's work is laid out on the array. If the user gives none, a
/// profile or `resolve` fills it.
template <class T = std::int64_t>
using Tunable = TypedField<T, true>;

}  // namespace ironsand
