// From an operator class and some handles to a step: params, bounds, tunables and outputs.

#include "ironsand/graph/step.hpp"

#include <algorithm>
#include <limits>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/views.hpp"
#include "ops/names.hpp"
#include "ops/overlap.hpp"

namespace ironsand {
namespace {

/// Where an axis of a handle lies among an operand's declared dimensions.
struct AxisPlace {
  std::size_t dimension;
  /// How many of that dimension one step along the axis is.
  std::int64_t scale;
};

/// Nothing for an axis that is merged into the middle of a dimension.
std::optional<AxisPlace> place_of(const Shape& shape, std::size_t axis, std::size_t rank) {
  if (shape.size() - axis < rank) return AxisPlace{rank - (shape.size() - axis), 1};
  const auto at = shape.begin() + static_cast<std::ptrdiff_t>(axis);
  if (rank == 0 || elements_of({shape.begin(), at}) != 1) return std::nullopt;
  return AxisPlace{0, elements_of({at + 1, shape.end() - static_cast<std::ptrdiff_t>(rank - 1)})};
}

/// For two dense handles.
Overlap overlap_of(const Handle& a, const Handle& b) {
  const std::int64_t distance = *b.offset().constant() - *a.offset().constant();
  if (a.storage() != b.storage() || distance >= a.elements() || -distance >= b.elements()) {
    return Overlap::none;
  }
  return distance == 0 && a.elements() == b.elements() ? Overlap::exact : Overlap::partial;
}

class StepBuilder {
 public:
  StepBuilder(const OperatorClass& kind, const Keywords& keywords, Location where)
      : recorder_(Recorder::current("a step", where)), kind_(kind), where_(where) {
    const auto blank = kind.draft({}, where);
    for (const auto& [name, keyword] : keywords) sort_keyword(*blank, name, keyword);
    draft_ = kind.draft(fields_, where);
  }

  std::vector<Handle> record(const std::vector<Handle>& operands, bool tuned) {
    assign_positional(operands);
    infer_params();
    for (const Slot* slot : draft_->declared_slots()) take_bounds(*slot);
    ValueNames open;
    if (tuned && recorder_.profile == recorder_.outermost_profile) {
      open = tunables_left_open(*draft_, fields_);
    }
    if (tuned && recorder_.profile != nullptr) {
      fields_.merge(recorder_.profile->tunables_for(kind_, fields_, where_));
    }
    ValueNames varying;
    for (const auto& [name, value] : values_) varying.insert(name);
    Step step{.op = recorder_.operator_for(kind_, fields_, varying, where_),
              .where = where_,
              .open_tunables = std::move(open)};

    const OperatorDefinition& definition = step.op.definition();
    for (const PerCall* value : definition.values()) step.values.push_back(limited(*value));
    std::vector<Handle> written;
    for (const Slot* slot : definition.slots()) {
      if (!handles_.contains(slot->name())) handles_[slot->name()] = new_output(definition, *slot);
      step.slots.push_back(handles_[slot->name()]);
      check_operand(*slot, step.slots.back());
      if (slot->is_written()) written.push_back(step.slots.back());
    }
    copy_inputs_at_risk(step);
    recorder_.recording.steps.push_back(std::move(step));
    return written;
  }

 private:
  /// Records a Copy of each input that the step could overwrite before it has read it.
  void copy_inputs_at_risk(Step& step) const {
    const auto of = [&](const Slot& a, const Slot& b) {
      return overlap_of(step.slots[a.position()], step.slots[b.position()]);
    };
    for (const Slot* slot : inputs_at_risk(step.op.definition(), of, where_)) {
      Handle& input = step.slots[slot->position()];
      // The step already has its bounds, so the copy is of one plain run.
      const auto run = AccessPattern::run(*input.offset().constant(), input.elements());
      input = record_copy({Handle(input.storage()).at(run, where_)}, {}, where_)
                  .reshape(input.shape(), where_);
    }
  }

  void sort_keyword(const OperatorDefinition& blank, const std::string& name,
                    const Keyword& keyword) {
    if (const auto* handle = std::get_if<Handle>(&keyword.held)) {
      const Slot* slot = find_named(blank.declared_slots(), name);
      if (slot == nullptr || !slot->is_read()) {
        reject<TypeError>(where_, "it has no input named '{}'", name);
      }
      if (!*handle) return;
      handles_[name] = *handle;
      if (const Field* flag = slot->options().when) fields_.emplace(flag->name(), true);
    } else if (const auto* value = std::get_if<Expression>(&keyword.held)) {
      if (blank.find_field(name) != nullptr) {
        reject<TypeError>(where_, "its {} is fixed when it is compiled, so it cannot be {}", name,
                          value->text());
      }
      values_[name] = *value;
    } else if (const auto& field = std::get<FieldValue>(keyword.held); field.index() != 0) {
      const auto* number = std::get_if<std::int64_t>(&field);
      if (number != nullptr && find_named(blank.values(), name) != nullptr) {
        values_[name] = *number;
      } else {
        fields_[name] = field;
      }
    }
  }

  void assign_positional(const std::vector<Handle>& operands) {
    std::vector<const Slot*> inputs, outputs;
    for (const Slot* slot : draft_->declared_slots()) {
      if (slot->exists() && !handles_.contains(slot->name())) {
        (slot->is_read() ? inputs : outputs).push_back(slot);
      } else if (!slot->exists() && handles_.contains(slot->name())) {
        reject<TypeError>(where_, "its {} is given, but turned off", slot->name());
      }
    }
    if (operands.size() != inputs.size() && operands.size() != inputs.size() + outputs.size()) {
      reject<TypeError>(where_, "it takes the inputs {}, and optionally the destinations {}",
                        names_of(inputs), names_of(outputs));
    }
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    for (std::size_t i = 0; i < operands.size(); ++i) handles_[inputs[i]->name()] = operands[i];
    for (const Slot* slot : draft_->declared_slots()) {
      const auto given = handles_.find(slot->name());
      if (given == handles_.end()) continue;
      Handle& handle = given->second;
      recorder_.require_own(handle, where_);
      if (slot->is_written() && !handle.is_dense()) {
        reject<TypeError>(where_, "its {} is a view, which only Copy writes; assign the result",
                          slot->name());
      }
      handle = made_dense(handle, where_);
    }
  }

  void infer_params() {
    std::vector<const Slot*> given;
    for (const Slot* slot : draft_->declared_slots()) {
      if (!handles_.contains(slot->name())) continue;
      given.push_back(slot);
      // A shape overrules a default.
      for (const Extent& extent : slot->extents()) {
        Field* param = extent.param();
        if (param != nullptr && !fields_.contains(param->name())) param->assign({});
      }
    }
    Fields before;
    for (const Field* field : draft_->fields()) before[field->name()] = field->value();
    for (const Slot* slot : given) draft_->infer(*slot, handles_[slot->name()].shape());
    for (const Field* field : draft_->fields()) {
      if (field->options().settable && field->value() != before[field->name()]) {
        fields_[field->name()] = field->value();
      }
    }
  }

  static const PerCall* bound_of(const OperatorDefinition& definition, const Extent& extent) {
    const auto found = std::ranges::find(definition.values(), extent.param(), &PerCall::bounded);
    return extent.param() != nullptr && found != definition.values().end() ? *found : nullptr;
  }

  void take_bounds(const Slot& slot) {
    if (!handles_.contains(slot.name())) return;
    const Handle& handle = handles_[slot.name()];
    const std::vector<Extent> extents = slot.extents();
    for (const auto& [axis, bound] : handle.bounds()) {
      const auto place = place_of(handle.shape(), axis, extents.size());
      const PerCall* value = place ? bound_of(*draft_, extents[place->dimension]) : nullptr;
      if (value == nullptr) {
        reject<TypeError>(where_, "it cannot bound axis {} of its {}", axis, slot.name());
      }
      const Expression scaled = bound * place->scale;
      const Expression& known = values_.emplace(value->name(), scaled).first->second;
      if (known != scaled) {
        reject(where_, "its {} is bounded by both {} and {}", value->bounded()->name(),
               known.text(), scaled.text());
      }
    }
  }

  Expression limited(const PerCall& value) {
    const auto given = values_.find(value.name());
    if (given == values_.end()) return value.default_value();
    using Int32 = std::numeric_limits<std::int32_t>;
    recorder_.add_limit({given->second, value.bounded() ? 0 : Int32::min(),
                         value.bounded() ? value.default_value() : Int32::max(),
                         fmt::format("{}'s {}", kind_.name(), value.name()), where_});
    return given->second;
  }

  Handle new_output(const OperatorDefinition& definition, const Slot& slot) {
    Type type = slot.type();
    if (const Slot* like = slot.options().like; like && handles_.contains(like->name())) {
      const Handle& model = handles_[like->name()];
      if (model.elements() == type.elements()) type.shape = model.shape();
    }
    const std::vector<Extent> extents = slot.extents();
    std::vector<Subscript> bounds(type.shape.size(), Slice{});
    for (std::size_t dimension = 0; dimension < extents.size(); ++dimension) {
      const PerCall* value = bound_of(definition, extents[dimension]);
      if (value == nullptr || !value->varies() || values_[value->name()].constant()) continue;
      const Expression& bound = values_[value->name()];
      const auto takes_bound = [&](std::size_t axis) {
        const auto place = place_of(type.shape, axis, extents.size());
        if (!place || place->dimension != dimension || bound.known_factor() % place->scale != 0) {
          return false;
        }
        bounds[axis] = Slice{.stop = bound / place->scale};
        return true;
      };
      std::size_t axis = 0;
      while (axis < bounds.size() && !takes_bound(axis)) ++axis;
      if (axis == bounds.size()) {
        reject<TypeError>(where_, "the bound {} fits no axis of its {}, {}", bound.text(),
                          slot.name(), type.text());
      }
    }
    const std::string name =
        fmt::format("{}_{}.{}", kind_.name(), recorder_.recording.steps.size(), slot.name());
    return recorder_.allocate(Role::intermediate, name, type).index(bounds, where_);
  }

  void check_operand(const Slot& slot, const Handle& handle) const {
    const Type type = slot.type();
    if (handle.dtype() != type.dtype) {
      reject<TypeError>(where_, "its {} must be {}, not {}", slot.name(), name_of(type.dtype),
                        name_of(handle.dtype()));
    }
    if (handle.elements() != type.elements()) {
      reject(where_, "its {} must be {}, not {}", slot.name(), type.text(), handle.type().text());
    }
    if (slot.is_written() && (handle.role() == Role::weight || handle.role() == Role::input)) {
      reject<TypeError>(where_, "it cannot write to the {} {}", name_of(handle.role()),
                        handle.name());
    }
  }

  Recorder& recorder_;
  const OperatorClass& kind_;
  Location where_;
  Fields fields_;
  std::map<std::string, Expression> values_;
  std::map<std::string, Handle> handles_;
  std::unique_ptr<OperatorDefinition> draft_;
};

/// Runs `record`, and puts the graph, the operator and its operands before any error.
template <class Record>
std::vector<Handle> in_context(const OperatorClass& kind, const std::vector<Handle>& operands,
                               Location where, const Record& record) {
  const Recorder& recorder = Recorder::current(kind.name() + "'s step", where);
  const auto explained = [&](const Error& error) {
    std::vector<std::string> texts;
    texts.reserve(operands.size());
    for (const Handle& operand : operands) texts.push_back(operand.text());
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.where = where;
    diagnostic.message = fmt::format("in {}, {}({}): {}", recorder.recording.name, kind.name(),
                                     fmt::join(texts, ", "), diagnostic.message);
    return diagnostic;
  };
  try {
    return record();
  } catch (const TypeError& error) {
    throw TypeError(explained(error));
  } catch (const IndexError& error) {
    throw IndexError(explained(error));
  } catch (const Error& error) {
    throw Error(explained(error));
  }
}

Handle only_output(const std::vector<Handle>& outputs, const std::string& name, Location where) {
  if (outputs.size() != 1) {
    reject<TypeError>(where, "{} writes {}; use step_all", name, counted(outputs.size(), "tensor"));
  }
  return outputs[0];
}

}  // namespace

ValueNames tunables_left_open(const OperatorDefinition& definition, const Fields& given) {
  ValueNames names;
  for (const Field* field : definition.fields()) {
    if (field->is_tunable() && field->options().settable && !given.contains(field->name())) {
      names.insert(field->name());
    }
  }
  return names;
}

std::vector<Handle> record_operator(const OperatorClass& kind, const std::vector<Handle>& operands,
                                    const Keywords& keywords, bool tuned, Location where) {
  return StepBuilder(kind, keywords, where).record(operands, tuned);
}

std::vector<Handle> step_all(const OperatorClass& kind, const std::vector<Handle>& operands,
                             const Keywords& keywords, Location where) {
  return in_context(kind, operands, where, [&] {
    if (kind == OperatorClass("Copy") && !keywords.contains("src") && !keywords.contains("dst")) {
      return std::vector{record_copy(operands, keywords, where)};
    }
    return record_operator(kind, operands, keywords, true, where);
  });
}

std::vector<Handle> step_all(const Operator& op, const std::vector<Handle>& operands,
                             const Keywords& keywords, Location where) {
  return in_context(op.kind(), operands, where, [&] {
    Keywords all = keywords;
    const Operator with_tunables = op.replace({}, where);
    for (const auto& [name, value] : with_tunables.given()) {
      if (!all.emplace(name, value).second) {
        reject<TypeError>(where, "its {} is already set; use replace", name);
      }
    }
    return record_operator(op.kind(), operands, all, false, where);
  });
}

Handle step(const OperatorClass& kind, const std::vector<Handle>& operands,
            const Keywords& keywords, Location where) {
  return only_output(step_all(kind, operands, keywords, where), kind.name(), where);
}

Handle step(const Operator& op, const std::vector<Handle>& operands, const Keywords& keywords,
            Location where) {
  return only_output(step_all(op, operands, keywords, where), op.name(), where);
}

}  // namespace ironsand
