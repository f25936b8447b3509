#include "graph/call.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>
#include <utility>

#include "core/fail.hpp"
#include "core/scalar.hpp"
#include "graph/memory_plan.hpp"
#include "graph/recorder.hpp"
#include "ops/blocks.hpp"
#include "ops/overlap.hpp"

namespace ironsand {

GraphCall::GraphCall(const Recording& recording, const ValueNames& needed,
                     const std::vector<Tensor>& inputs, const Values& values, Memory memory,
                     Location where)
    : recording_(recording), inputs_(inputs), values_(values), memory_(std::move(memory)) {
  check_inputs(where);
  check_values(needed, where);
  check_limits(where);
}

void GraphCall::check_inputs(Location where) const {
  if (inputs_.size() != recording_.inputs.size()) {
    reject<TypeError>(where, "this version of {} takes {}, not {}", recording_.name,
                      counted(std::ssize(recording_.inputs), "tensor"), inputs_.size());
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Storage& wanted = *recording_.inputs[i].storage();
    if (inputs_[i] && inputs_[i].type() == wanted.type) continue;
    const std::string problem =
        fmt::format("this version of {} takes {} as {}, not {}", recording_.name, wanted.name,
                    wanted.type.text(), inputs_[i] ? inputs_[i].type().text() : "an empty tensor");
    if (inputs_[i].dtype() != wanted.type.dtype) reject<TypeError>(where, "{}", problem);
    reject(where, "{}", problem);
  }
}

void GraphCall::check_values(const ValueNames& needed, Location where) const {
  for (const auto& [name, value] : values_) {
    const auto parameter = std::ranges::find(recording_.parameters, name, &Parameter::name);
    if (parameter == recording_.parameters.end() || parameter->is_tensor()) {
      reject<TypeError>(where, "{} has no per-call value '{}'", recording_.name, name);
    }
    if (wrap_to(parameter->dtype, value) != value || wrap_to(DType::i32, value) != value) {
      fail<IndexError>(Kind::out_of_bounds, where, "{} = {} does not fit {}", name, value,
                       wrap_to(DType::i32, value) != value ? "int32" : name_of(parameter->dtype));
    }
  }
  for (const std::string& name : needed) {
    if (!values_.contains(name)) {
      reject<TypeError>(where, "{} needs a value for '{}'", recording_.name, name);
    }
  }
}

void GraphCall::check_limits(Location where) const {
  for (const Limit& limit : recording_.limits) {
    const std::int64_t value = value_of(limit.value) + value_of(limit.plus);
    if (value >= limit.low && value <= limit.high) continue;
    const std::string added = limit.plus == 0 ? "" : " + " + limit.plus.text();
    throw IndexError(
        {Kind::out_of_bounds,
         where,
         fmt::format("{} is {}, but {} must be from {} to {}", limit.value.text() + added, value,
                     limit.meaning, limit.low, limit.high),
         {{limit.where, "it is used here"}}});
  }
  for (const IdLimit& limit : recording_.id_limits) {
    const Tensor ids = cut(limit.ids);
    require_ids_inside(ids, ids.elements(), limit.rows, limit.ids.name(), where);
  }
}

std::int64_t GraphCall::value_of(const Expression& expression) const {
  return expression.evaluate(expression.constant() ? 0 : values_.find(expression.name())->second);
}

Tensor GraphCall::whole(const std::shared_ptr<Storage>& storage) const {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (recording_.inputs[i].storage() == storage) return inputs_[i];
  }
  return memory_(storage);
}

Tensor GraphCall::view(const Handle& handle, Type type) const {
  const std::int64_t start = *handle.offset().constant() * size_of(handle.dtype());
  return whole(handle.storage()).view(start, std::move(type));
}

Tensor GraphCall::cut(const Handle& handle) const {
  Shape used = handle.shape();
  for (const auto& [axis, bound] : handle.bounds()) used[axis] = value_of(bound);
  return corner_of(view(handle, handle.type()), used);
}

std::vector<Argument> GraphCall::arguments_of(const Step& step) const {
  std::vector<Argument> arguments;
  for (const Slot* slot : step.op.definition().slots()) {
    arguments.emplace_back(view(step.slots[slot->position()], slot->type()));
  }
  for (const Expression& value : step.values) arguments.emplace_back(value_of(value));
  return arguments;
}

Values GraphCall::run(const std::function<void(std::size_t)>& run_step) const {
  std::size_t next = 0;
  for (const HostStep& step : recording_.host_steps) {
    while (next < step.position) run_step(next++);
    std::vector<Tensor> tensors;
    tensors.reserve(step.reads.size() + step.writes.size());
    for (const Handle& read : step.reads) tensors.push_back(cut(read));
    for (const Handle& write : step.writes) tensors.push_back(view(write, write.type()));
    const auto written = std::span(tensors).subspan(step.reads.size());
    for (Tensor& read : std::span(tensors).first(step.reads.size())) {
      const auto overwrites = [&](const Tensor& write) { return overlap(read, write); };
      if (std::ranges::any_of(written, overwrites)) read = read.clone();
    }
    step.action(tensors);
  }
  while (next < recording_.steps.size()) run_step(next++);

  Values carry;
  for (const auto& [name, source] : recording_.returned.carry) {
    if (const auto* handle = std::get_if<Handle>(&source)) {
      carry[name] = load_scalar(handle->dtype(), view(*handle, handle->type()).data()).integer;
    } else {
      carry[name] = value_of(std::get<Expression>(source));
    }
  }
  return carry;
}

Results run_reference(const Recording& recording, const std::vector<Tensor>& inputs,
                      const Values& values, Location where) {
  std::unordered_map<const Storage*, Tensor> computed;
  const auto memory = [&](const std::shared_ptr<Storage>& storage) {
    const bool is_held = storage->role == Role::weight || storage->role == Role::state;
    Tensor& tensor = is_held ? storage->host : computed[storage.get()];
    if (!tensor) tensor = Tensor::zeros(storage->type);
    return tensor;
  };
  // An input may be a state's own contents, which this call overwrites.
  std::vector<Tensor> apart = inputs;
  for (const auto& storage : recording.storages()) {
    if (storage->role != Role::state) continue;
    for (Tensor& input : apart) input = overlap(input, storage->host) ? input.clone() : input;
  }
  const GraphCall call(recording, recording.values_read(), apart, values, memory, where);
  const auto ending = last_uses(recording);
  Results results;
  results.carry = call.run([&](std::size_t index) {
    const Step& step = recording.steps[index];
    const OperatorDefinition& definition = step.op.definition();
    OperatorDefinition::check_interrupt();
    definition.reference(
        HostCall(with_inputs_apart(definition, HostCall(call.arguments_of(step)))));
    for (const Storage* storage : ending[index]) computed.erase(storage);
  });
  for (const Handle& output : recording.returned.outputs) {
    results.outputs.push_back(call.cut(output));
  }
  return results;
}

}  // namespace ironsand
