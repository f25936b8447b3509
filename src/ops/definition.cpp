#include "ironsand/ops/definition.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "machine/schedule/scheduler.hpp"
#include "ops/names.hpp"

namespace ironsand {

std::int64_t OperatorDefinition::operations() const {
  std::int64_t count = 0;
  for (const Slot* slot : slots_) count += slot->is_written() ? slot->type().elements() : 0;
  return count;
}

std::string OperatorDefinition::text() const {
  std::vector<std::string> settings;
  for (const Field* field : fields_) {
    if (field->has_value() && field->options().settable) {
      settings.push_back(field->name() + "=" + text_of(field->value()));
    }
  }
  return fmt::format("{}({})", name_, fmt::join(settings, ", "));
}

Field* OperatorDefinition::find_field(std::string_view name) const {
  return find_named(fields_, name);
}

void OperatorDefinition::refuse(const std::string& reason) const {
  if (device_) reject<Unresolvable>(where_, "{} on {}: {}", text(), device_->name(), reason);
  reject(where_, "{}: {}", text(), reason);
}

void OperatorDefinition::check_interrupt() { machine::poll_interrupt(); }

void OperatorDefinition::require_multiple(const Field& field, std::int64_t unit,
                                          const std::string& meaning) const {
  if (field.has_value() && std::get<std::int64_t>(field.value()) % unit != 0) {
    refuse(fmt::format("{} must be a multiple of {}{}", field.name(), unit,
                       meaning.empty() ? "" : " (" + meaning + ")"));
  }
}

std::vector<Type> OperatorDefinition::parameters() const {
  std::vector<Type> types;
  for (const Slot* slot : slots_) {
    const Type staged = staged_type(*slot);
    types.push_back({staged.dtype, {staged.elements()}});
  }
  types.insert(types.end(), values_.size(), scalar_of<std::int32_t>());
  return types;
}

Design OperatorDefinition::finish(Program& program,
                                  const std::function<void(const TracedCall&)>& sequence) const {
  program.sequence(
      parameters(),
      [&](const std::vector<SequenceArgument>& arguments) { sequence(TracedCall(arguments)); }, {},
      where_);
  return program.finish();
}

void OperatorDefinition::give(const Fields& fields) {
  for (const auto& [name, value] : fields) {
    Field* field = find_field(name);
    if (field == nullptr) {
      reject<TypeError>(where_, "{} has no field '{}'; it has {}", name_, name, names_of(fields_));
    }
    if (value.index() == 0) continue;
    if (!field->options().settable) {
      reject<TypeError>(where_, "{} sets its {} itself; leave it out", name_, name);
    }
    field->assign(value);
  }
}

void OperatorDefinition::complete(const ValueNames& varying) {
  for (const Field* field : fields_) {
    if (!field->has_value() && !field->is_tunable() && !field->options().optional) {
      reject<TypeError>(where_, "{} needs a value for {}", name_, field->name());
    }
  }
  for (const std::string& name : varying) {
    PerCall* value = find_named(values_, name);
    if (value == nullptr) {
      reject<TypeError>(where_, "{} has no per-call value '{}'; it has {}", name_, name,
                        names_of(values_));
    }
    value->varies_ = true;
  }
  validate();
  for (Slot* slot : declared_slots_) {
    if (!slot->exists()) continue;
    if (slot->type().elements() > std::numeric_limits<std::int32_t>::max()) {
      refuse(fmt::format("{} has more than 2^31 - 1 elements", slot->name()));
    }
    slot->position_ = slots_.size();
    slots_.push_back(slot);
  }
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i]->position_ = slots_.size() + i;
}

}  // namespace ironsand
