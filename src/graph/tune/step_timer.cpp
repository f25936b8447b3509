#include "graph/tune/step_timer.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "graph/tune/trial.hpp"
#include "ops/blocks.hpp"
#include "timing/recorded_call.hpp"

namespace ironsand::tuning {
namespace {

std::int64_t value_in(const TimedCall& call, const Expression& value) {
  return value.evaluate(value.constant() ? 0 : call.values.at(value.name()));
}

std::string key_for(const Step& step, const TimedCall& call) {
  std::string key = step.op.text();
  for (const Expression& value : step.values) key += fmt::format(" {}", value_in(call, value));
  return key;
}

Tensor part_of(const Tensor& whole, const Handle& handle, Type type) {
  return whole.view(*handle.offset().constant() * size_of(handle.dtype()), std::move(type));
}

/// Gives each tensor of the steps its contents, unless it has some.
void add_contents(std::map<const Storage*, Tensor>& memory, const Step& step,
                  const TimedCall& call) {
  const OperatorDefinition& definition = step.op.definition();
  for (const Slot* slot : definition.slots()) {
    const Storage& storage = *step.slots[slot->position()].storage();
    Tensor& tensor = memory[&storage];
    if (tensor) continue;
    if (const auto given = call.contents.find(storage.name); given != call.contents.end()) {
      tensor = given->second.clone();
    } else if (storage.role == Role::weight) {
      tensor = storage.host;
    } else if (slot->is_read()) {
      tensor = made_up_operand(definition, storage.type, memory.size());
    } else {
      tensor = Tensor::zeros(storage.type);
    }
  }
}

}  // namespace

timing::Entry entry_before(const std::vector<PlannedStep>& plan, std::size_t index) {
  if (index == 0) return timing::Entry::dispatch;
  const PlannedStep &last = plan[index - 1], &own = plan[index];
  const bool stays = (own.packing && own.packing == last.packing) || own.op == last.op;
  return stays ? timing::Entry::none : timing::Entry::reconfiguration;
}

StepTime StepTimer::run(const Step& step, const TimedCall& call, Memory& memory,
                        bool is_strict) const {
  add_contents(memory, step, call);
  std::vector<Argument> arguments;
  for (const Slot* slot : step.op.definition().slots()) {
    const Handle& handle = step.slots[slot->position()];
    arguments.emplace_back(part_of(memory.at(handle.storage().get()), handle, slot->device_type()));
  }
  for (const Expression& value : step.values) arguments.emplace_back(value_in(call, value));
  Options options = Options::from_environment();
  options.strict |= is_strict;
  const Prediction alone = LoadedOperator(step.op, tiles_, options)
                               .run(HostCall(arguments), step.where)
                               .predicted_nanoseconds;
  return {times_after_entries(alone)};
}

const StepTime* StepTimer::find(const Step& step, const std::string& key) const {
  for (auto [known, end] = times_.equal_range(key); known != end; ++known) {
    if (known->second.first == step.op) return &known->second.second;
  }
  return nullptr;
}

StepTime StepTimer::time_of(const Step& step, const TimedCall& call) {
  const std::string key = key_for(step, call);
  if (const StepTime* known = find(step, key)) return *known;
  Memory memory;
  return times_.emplace(key, std::pair(step.op, run(step, call, memory, false)))->second.second;
}

StepTime StepTimer::checked_time(const Step& step, const std::vector<Step>& apart,
                                 const TimedCall& call,
                                 const std::function<bool(const StepTime&)>& is_wanted) {
  Memory expected;
  for (const Step& own : apart) add_contents(expected, own, call);
  Memory actual = expected;
  for (const Slot* slot : step.op.definition().slots()) {
    Tensor& tensor = actual[step.slots[slot->position()].storage().get()];
    if (slot->is_written()) tensor = tensor.clone();
  }
  const StepTime time = run(step, call, actual, true);
  if (is_wanted && !is_wanted(time)) return time;
  for (const Step& own : apart) run(own, call, expected, false);

  for (const Slot* slot : step.op.definition().slots()) {
    if (!slot->is_written()) continue;
    const Handle& handle = step.slots[slot->position()];
    Shape used = handle.shape();
    for (const auto& [axis, bound] : handle.bounds()) used[axis] = value_in(call, bound);
    const auto in = [&](const Memory& memory) {
      return corner_of(part_of(memory.at(handle.storage().get()), handle, handle.type()), used);
    };
    if (in(actual) != in(expected)) {
      fail(Kind::mismatch, step.where, "it gives other bits in {}", handle.name());
    }
  }
  const std::string key = key_for(step, call);
  if (find(step, key) == nullptr) times_.emplace(key, std::pair(step.op, time));
  return time;
}

double StepTimer::time_of(const passes::Schedule& schedule, const TimedCall& call) {
  double total = 0;
  for (std::size_t i = 0; i < schedule.plan.size(); ++i) {
    total += time_of(schedule.recording.steps[i], call).after(entry_before(schedule.plan, i));
  }
  return call.weight * total;
}

}  // namespace ironsand::tuning
