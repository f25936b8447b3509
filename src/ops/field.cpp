#include "ironsand/ops/field.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/fail.hpp"
#include "ironsand/ops/definition.hpp"

namespace ironsand {

std::string text_of(const FieldValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return fmt::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) {
    const std::string text = fmt::to_string(*real);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
  }
  if (const auto* word = std::get_if<std::string>(&value)) return "'" + *word + "'";
  if (const auto* dtype = std::get_if<DType>(&value)) return std::string(name_of(*dtype));
  if (const auto* pattern = std::get_if<AccessPattern>(&value)) {
    std::vector<std::string> levels;
    levels.reserve(pattern->dims.size());
    for (const Dim& dim : pattern->dims) {
      levels.push_back(fmt::format("({}, {})", dim.size, dim.stride));
    }
    return fmt::format("{} + [{}]", pattern->offset, fmt::join(levels, ", "));
  }
  return "None";
}

Field::Field(OperatorDefinition* owner, std::string name, bool is_tunable, FieldValue sort,
             FieldValue preset, FieldOptions options)
    : owner_(owner),
      name_(std::move(name)),
      is_tunable_(is_tunable),
      sort_(std::move(sort)),
      value_(std::move(preset)),
      options_(std::move(options)) {
  owner->fields_.push_back(this);
}

FieldValue Field::checked(FieldValue value, Location where) const {
  if (value.index() == 0 || sort_.index() == 0) return value;
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (std::holds_alternative<double>(sort_)) value = static_cast<double>(*integer);
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    const auto dtype = dtype_named(*word);
    if (dtype && std::holds_alternative<DType>(sort_)) value = *dtype;
  }
  const auto subject = [&] { return fmt::format("{}'s {}", owner_->name(), name_); };
  if (value.index() != sort_.index()) {
    constexpr std::array<std::string_view, std::variant_size_v<FieldValue>> sorts = {
        "", "true or false", "an integer", "a number", "a string", "a dtype", "an access pattern"};
    reject<TypeError>(where, "{} must be {}, not {}", subject(), sorts[sort_.index()],
                      text_of(value));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    if (*integer < options_.minimum || *integer > options_.maximum) {
      reject(where, "{} must be from {} to {}, not {}", subject(), options_.minimum,
             options_.maximum, *integer);
    }
  } else if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) reject(where, "{} must be a number, not NaN", subject());
  } else if (const auto* word = std::get_if<std::string>(&value)) {
    if (!options_.choices.empty() && std::ranges::count(options_.choices, *word) == 0) {
      reject(where, "{} must be one of '{}', not '{}'", subject(),
             fmt::join(options_.choices, "', '"), *word);
    }
  }
  return value;
}

void Field::assign(FieldValue value) { value_ = checked(std::move(value), owner_->where()); }

void Field::fix(FieldValue value) { redeclare(std::move(value), false); }

void Field::redeclare(FieldValue preset, bool settable) {
  assign(std::move(preset));
  options_.settable = settable;
}

const FieldValue& Field::required() const {
  if (!has_value()) {
    reject<StateError>(owner_->where(), "{} reads {}, which has no value yet", owner_->name(),
                       name_);
  }
  return value_;
}

}  // namespace ironsand
