#pragma once

// The compile-time settings of an operator.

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

/// `std::monostate` is "not given". An enumeration is a string.
using FieldValue =
    std::variant<std::monostate, bool, std::int64_t, double, std::string, DType, AccessPattern>;

/// Settings by name: `{{"size", 2048}, {"scalar_factor", 1.5}}`.
using Fields = std::map<std::string, FieldValue, std::less<>>;

/// As Python would print it.
std::string text_of(const FieldValue& value);

struct FieldOptions {
  /// A param with no default that may be left out. `validate` may then compute it.
  bool optional = false;
  /// False for one that only the operator itself sets.
  bool settable = true;
  /// The range of an integer.
  std::int64_t minimum = 1;
  std::int64_t maximum = std::numeric_limits<std::int32_t>::max();
  /// The values of a string, if they are limited.
  std::vector<std::string> choices = {};
  /// A sentence on what it means, which Python's `help` shows.
  std::string help = {};
};

/// One setting. It adds itself to the definition that it is a member of.
class Field {
 public:
  /// `sort` is any value of the field's type, or "not given" to take every type.
  Field(OperatorDefinition* owner, std::string name, bool is_tunable, FieldValue sort,
        FieldValue preset, FieldOptions options);
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

  const std::string& name() const { return name_; }
  bool is_tunable() const { return is_tunable_; }
  const FieldOptions& options() const { return options_; }
  const FieldValue& value() const { return value_; }
  bool has_value() const { return value_.index() != 0; }

  /// `value` as this field would hold it. Throws if it is of the wrong type or out of range.
  FieldValue checked(FieldValue value, Location where) const;
  void assign(FieldValue value);
  /// For a subclass that fixes what its base leaves open.
  void fix(FieldValue value);
  /// For a subclass that changes its base's default, or whether it may be given.
  void redeclare(FieldValue preset, bool settable);

 protected:
  /// The value, which must be there.
  const FieldValue& required() const;

 private:
  const OperatorDefinition* owner_;
  std::string name_;
  bool is_tunable_;
  FieldValue sort_;
  FieldValue value_;
  FieldOptions options_;
};

/// A field that reads as a `T`. Where a conversion is not implicit, write `*field`.
template <class T, bool tunable>
class TypedField : public Field {
 public:
  TypedField(OperatorDefinition* owner, std::string name, FieldOptions options = {})
      : Field(owner, std::move(name), tunable, T{}, {}, std::move(options)) {}
  TypedField(OperatorDefinition* owner, std::string name, T preset, FieldOptions options = {})
      : Field(owner, std::move(name), tunable, T{}, std::move(preset), std::move(options)) {}

  const T& operator*() const { return std::get<T>(required()); }
  const T* operator->() const { return &**this; }
  operator const T&() const { return **this; }
  T value_or(const T& fallback) const { return has_value() ? **this : fallback; }
  /// Sets it, unless it was given.
  void default_to(const T& value) {
    if (!has_value()) assign(value);
  }
};

/// Says what is computed. It is required unless it has a default or is optional.
template <class T = std::int64_t>
using Param = TypedField<T, false>;

/// Says how the work is laid out on the array. A profile or `resolve` fills it if the user did not.
template <class T = std::int64_t>
using Tunable = TypedField<T, true>;

}  // namespace ironsand
