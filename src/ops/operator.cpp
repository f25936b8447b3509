#include "ironsand/ops/operator.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "ops/blocks.hpp"
#include "ops/names.hpp"

namespace ironsand {
namespace {

const Field* open_tunable(const OperatorDefinition& definition) {
  const auto is_open = [](const Field* field) {
    return field->is_tunable() && !field->has_value() && !field->options().optional;
  };
  const auto found = std::ranges::find_if(definition.fields(), is_open);
  return found != definition.fields().end() ? *found : nullptr;
}

/// The inputs with zeros past their bounds, where a NaN would spoil a bound on the error.
std::vector<Tensor> inputs_in_use(const OperatorDefinition& definition, const HostCall& call) {
  std::vector<Tensor> inputs;
  for (const Slot* slot : definition.slots()) {
    if (!slot->is_read()) continue;
    const Tensor whole = inputs.emplace_back(slot->logical_form(call[*slot]));
    const Shape used = shape_in_use(definition, *slot, call);
    if (used == whole.shape()) continue;
    inputs.back() = Tensor::zeros(whole.type());
    copy_corner(whole, inputs.back(), used);
  }
  return inputs;
}

/// The bound that an input stands for if it has fewer rows than its operand, or null.
const PerCall* bound_of_fewer_rows(const OperatorDefinition& definition, const Slot& slot,
                                   const Shape& given) {
  const Shape whole = slot.type().shape;
  if (whole.size() < 2 || given.size() != whole.size() || given[0] >= whole[0] ||
      !std::equal(given.begin() + 1, given.end(), whole.begin() + 1)) {
    return nullptr;
  }
  const Field* rows = slot.extents()[0].param();
  const auto found = std::ranges::find(definition.values(), rows, &PerCall::bounded);
  return rows != nullptr && found != definition.values().end() ? *found : nullptr;
}

}  // namespace

struct Operator::Node {
  OperatorClass kind;
  Fields given;
  ValueNames varying;
  std::unique_ptr<OperatorDefinition> definition;
};

Operator::Operator(OperatorClass kind, Fields fields, ValueNames varying, Location where) {
  std::erase_if(fields, [&](const auto& field) {
    return field.second.index() == 0 && kind.draft({field}, where);  // Which checks the name.
  });
  auto definition = kind.draft(fields, where);
  definition->complete(varying);
  node_ = std::make_shared<const Node>(
      Node{std::move(kind), std::move(fields), std::move(varying), std::move(definition)});
}

Operator::Operator(const OperatorClass& kind, const Fields& fields, Location where)
    : Operator(kind, fields, {}, where) {
  if (open_tunable(definition()) == nullptr) definition().compatible();
}

const OperatorClass& Operator::kind() const { return node_->kind; }
const OperatorDefinition& Operator::definition() const { return *node_->definition; }
const Fields& Operator::given() const { return node_->given; }
const ValueNames& Operator::varying() const { return node_->varying; }
bool Operator::is_resolved() const { return definition().device_.has_value(); }

const FieldValue& Operator::field(std::string_view name, Location where) const {
  const Field* found = definition().find_field(name);
  if (found == nullptr) {
    reject<KeyError>(where, "{} has no field '{}'; it has {}", this->name(), name,
                     names_of(definition().fields()));
  }
  return found->value();
}

Operator Operator::replace(const Fields& changes, Location where) const {
  Fields fields = given();
  for (const Field* field : definition().fields()) {
    if (field->is_tunable() && field->options().settable) fields[field->name()] = field->value();
  }
  for (const auto& [name, value] : changes) fields[name] = value;
  Operator changed(kind(), std::move(fields), varying(), where);
  if (open_tunable(changed.definition()) == nullptr) changed.definition().compatible();
  return changed;
}

Operator Operator::with_varying(const ValueNames& names) const {
  return names == varying() ? *this : Operator(kind(), given(), names, definition().where());
}

Operator Operator::resolved(const std::optional<Device>& device) const {
  const Device target = device.value_or(definition().device());
  if (definition().device_ == target) return *this;
  auto copy = kind().draft(given(), definition().where());
  copy->complete(varying());
  copy->device_ = target;
  copy->resolve();
  if (const Field* open = open_tunable(*copy)) {
    copy->refuse(fmt::format("nothing chose its {}", open->name()));
  }
  copy->compatible();
  return Operator(std::make_shared<const Node>(Node{kind(), given(), varying(), std::move(copy)}));
}

std::vector<Argument> Operator::arguments(const std::vector<Tensor>& operands, const Values& values,
                                          Location where) const {
  const auto& slots = definition().slots();
  if (operands.size() != slots.size()) {
    reject<TypeError>(where, "{} takes {} ({}), not {}", name(), counted(slots.size(), "tensor"),
                      names_of(slots), operands.size());
  }
  std::vector<Argument> arguments;
  for (const Slot* slot : slots) {
    const Tensor& tensor = operands[slot->position()];
    const Type type = tensor.dtype() == slot->type().dtype ? slot->type() : slot->device_type();
    const auto problem = [&] {
      return fmt::format("{} of {} is {}, not {}", slot->name(), text(), type.text(),
                         tensor ? tensor.type().text() : "an empty tensor");
    };
    if (tensor.dtype() != type.dtype) reject<TypeError>(where, "{}", problem());
    if (tensor.elements() != type.elements()) reject(where, "{}", problem());
    arguments.emplace_back(tensor.reshape(type.shape));
  }
  for (const PerCall* value : definition().values()) arguments.emplace_back(value->default_value());
  for (const auto& [name, number] : values) {
    const PerCall* value = find_named(definition().values(), name);
    if (value == nullptr) {
      reject<TypeError>(where, "{} has no per-call value '{}'; it has {}", this->name(), name,
                        names_of(definition().values()));
    }
    using Limits = std::numeric_limits<std::int32_t>;
    const std::int64_t low = value->bounded() ? 0 : Limits::min();
    const std::int64_t high = value->bounded() ? value->default_value() : Limits::max();
    if (number < low || number > high) {
      fail<IndexError>(Kind::out_of_bounds, where, "{}'s {} is {}, outside {} to {}", this->name(),
                       name, number, low, high);
    }
    arguments[value->position()] = number;
  }
  return arguments;
}

std::vector<Tensor> Operator::reference(const std::vector<Tensor>& inputs, const Values& values,
                                        Location where) const {
  std::vector<const Slot*> read = definition().slots();
  std::erase_if(read, [](const Slot* slot) { return !slot->is_read(); });
  if (inputs.size() != read.size()) {
    reject<TypeError>(where, "{}'s reference takes {} ({}), not {}", name(),
                      counted(read.size(), "tensor"), names_of(read), inputs.size());
  }
  std::vector<Tensor> operands, outputs;
  Values bounds = values;
  bool is_cut = false;
  auto input = inputs.begin();
  for (const Slot* slot : definition().slots()) {
    Tensor tensor = slot->is_read() ? *input++ : Tensor::zeros(slot->type());
    if (const PerCall* bound = bound_of_fewer_rows(definition(), *slot, tensor.shape())) {
      if (bounds.emplace(bound->name(), tensor.shape()[0]).first->second != tensor.shape()[0]) {
        reject(where, "{} has {}, but {} is {}", slot->name(), counted(tensor.shape()[0], "row"),
               bound->name(), bounds[bound->name()]);
      }
      const Tensor rows =
          std::exchange(tensor, Tensor::zeros({tensor.dtype(), slot->type().shape}));
      copy_corner(rows, tensor, rows.shape());
      is_cut = true;
    }
    if (slot->use() == SlotUse::in_out) tensor = tensor.clone();
    if (const Slot* like = slot->options().like; like && like->position() < operands.size()) {
      const Tensor& model = operands[like->position()];
      if (model.elements() == tensor.elements()) tensor = tensor.reshape(model.shape());
    }
    if (slot->is_written()) outputs.push_back(tensor);
    operands.push_back(std::move(tensor));
  }
  const std::vector<Argument> all = arguments(operands, bounds, where);
  const HostCall call(all);
  definition().reference(call);
  auto output = outputs.begin();
  for (const Slot* slot : definition().slots()) {
    if (is_cut && slot->is_written())
      *output++ = corner_of(call[*slot], shape_in_use(definition(), *slot, call));
  }
  return outputs;
}

std::vector<Verdict> Operator::judge(const HostCall& inputs, const HostCall& actual,
                                     const HostCall& expected, const Tolerance& tolerance) const {
  const Location where = definition().where();
  const Tensor bound =
      tolerance.bound ? tolerance.bound(inputs_in_use(definition(), inputs)) : Tensor();
  std::vector<Verdict> verdicts;
  for (const Slot* slot : definition().slots()) {
    if (!slot->is_written()) continue;
    const Shape used = shape_in_use(definition(), *slot, inputs);
    CompareOptions options{.bound = bound};
    if (bound.elements() > 1) {
      options.bound = corner_of(bound.reshape(slot->type().shape, where), used);
    }
    verdicts.push_back(compare(corner_of(actual[*slot], used), corner_of(expected[*slot], used),
                               tolerance, options, where));
  }
  return verdicts;
}

bool Operator::operator==(const Operator& other) const {
  const auto value_of = [](const Field* field) -> const FieldValue& { return field->value(); };
  return kind() == other.kind() && varying() == other.varying() &&
         definition().device_ == other.definition().device_ &&
         std::ranges::equal(definition().fields(), other.definition().fields(), {}, value_of,
                            value_of);
}

}  // namespace ironsand
