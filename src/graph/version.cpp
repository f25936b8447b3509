#include "graph/version.hpp"

#include <algorithm>
#include <utility>

#include "core/fail.hpp"
#include "graph/step_labels.hpp"
#include "runtime/observer.hpp"
#include "timing/finished_call.hpp"

namespace ironsand {
namespace detail {
namespace {

/// A handle's part of its storage's memory. It owns none of it, so releasing the arena frees all.
Tensor borrowed(const Tensor& whole, const Handle& part, Type type) {
  const std::int64_t start = *part.offset().constant() * size_of(part.dtype());
  return Tensor::wrap(whole.data() + start, std::move(type));
}

void require_idle(const Arena& arena, const Recording& recording, Location where) {
  if (arena.is_running) {
    reject<StateError>(where, "{} is in the middle of a call", recording.name);
  }
}

passes::Schedule schedule_for(const Recording& recording, const CompileOptions& options) {
  passes::Context context(options.device.value_or(current_device()));
  // Check mode looks at what each of the user's steps writes, so it needs them apart.
  passes::Schedule schedule =
      passes::schedule(recording, options.check ? Profile() : recording.profile, context);
  for (Diagnostic& warning : context.warnings) {
    if (Options::from_environment().strict) {
      warning.severity = Severity::error;
      throw Error(std::move(warning));
    }
    report(warning);
  }
  return schedule;
}

}  // namespace

Version::Version(Recording recorded, const CompileOptions& chosen, std::shared_ptr<Arena> shared)
    : recording(std::move(recorded)),
      options(chosen),
      schedule(schedule_for(recording, options)),
      plan(schedule.recording),
      arena(std::move(shared)),
      generation(arena->generation),
      needed_(recording.values_read()) {
  for (const Step& step : schedule.recording.steps) {
    const Operator& resolved = step.op;
    LoadedStep& loaded = steps_.emplace_back();
    if (options.check) {
      loaded.tolerance = resolved.tolerance();
      if (!loaded.tolerance) {
        reject(step.where, "{} has no tolerance, so it cannot be checked", resolved.name());
      }
    }
    loaded.op = arena->load(resolved, options.chip);
    for (const Slot* slot : resolved.definition().slots())
      loaded.types.push_back(slot->device_type());
    loaded.arguments.resize(step.slots.size() + step.values.size());
  }
}

bool Version::has_coded(const std::shared_ptr<Storage>& storage) const {
  const auto storages = schedule.recording.storages();
  return storage->role == Role::weight &&
         std::ranges::count(storages, storage->name + ".coded", &Storage::name) > 0;
}

Tensor Version::memory_of(const std::shared_ptr<Storage>& storage) const {
  if (storage->role != Role::intermediate) return arena->tensor_of(storage);
  return arena->scratch(plan.bytes).view(plan.offsets.at(storage.get()), storage->type);
}

void Version::load() {
  if (is_loaded()) return;
  arena->drop_unreachable();
  arena->scratch(plan.bytes);
  for (std::size_t index = 0; index < steps_.size(); ++index) {
    const std::vector<Handle>& slots = schedule.recording.steps[index].slots;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].role() == Role::input) continue;
      steps_[index].arguments[i] =
          borrowed(memory_of(slots[i].storage()), slots[i], steps_[index].types[i]);
    }
  }
  epoch_ = arena->epoch();
}

Results Version::call(const std::vector<Tensor>& inputs, const Values& values, Location where) {
  require_idle(*arena, recording, where);
  arena->follow_weights();
  // An input may be the last call's output, which this call overwrites.
  const auto is_at_risk = [&](const Tensor& input) { return arena->overlaps(input); };
  if (std::ranges::any_of(inputs, is_at_risk)) {
    std::vector<Tensor> copies = inputs;
    for (Tensor& input : copies) input = is_at_risk(input) ? input.clone() : input;
    return call(copies, values, where);
  }

  const GraphCall call(
      schedule.recording, needed_, inputs, values,
      [this](const std::shared_ptr<Storage>& storage) { return memory_of(storage); }, where);
  struct Running {
    Arena& arena;
    ~Running() { arena.is_running = false; }
  };
  const Running running{*arena};
  arena->is_running = true;
  CallScope scope(CallScope::Of::graph, [&] {
    CallLabel label{recording.name, recording.name};
    for (const LoadedStep& step : steps_) label.text += step.op->op().text();
    return label;
  });

  Results results;
  std::vector<timing::StepLabel> labels;
  if (scope.is_observed()) labels = label_steps(recording, schedule.plan);
  const auto run = [&](std::size_t index) {
    if (scope.is_observed()) scope.enter_step(labels[index], operands_of(index, call));
    try {
      results.predicted_nanoseconds.append(run_step(index, call, where).predicted_nanoseconds);
    } catch (const Error&) {
      scope.leave_step();
      throw;
    }
    if (scope.is_observed()) scope.leave_step();
  };
  results.carry = call.run(std::cref(run));
  for (const Handle& output : recording.returned.outputs) {
    results.outputs.push_back(call.view(output, output.type()));
  }
  return results;
}

std::vector<StepOperand> Version::operands_of(std::size_t index, const GraphCall& call) {
  load();
  std::vector<StepOperand> operands;
  for (const Slot* slot : steps_[index].op->op().definition().slots()) {
    const Handle& handle = schedule.recording.steps[index].slots[slot->position()];
    const Tensor whole =
        handle.role() == Role::input ? call.whole(handle.storage()) : memory_of(handle.storage());
    const Type type = slot->device_type();
    const bool keeps_shape = handle.type().bytes() == type.bytes();
    operands.push_back({borrowed(whole, handle, keeps_shape ? handle.type() : type),
                        slot->is_read(), slot->is_written()});
  }
  return operands;
}

CallResult Version::run_step(std::size_t index, const GraphCall& call, Location where) {
  load();  // A host step may have moved a weight.
  const Step& step = schedule.recording.steps[index];
  LoadedStep& loaded = steps_[index];
  for (std::size_t i = 0; i < step.slots.size(); ++i) {
    if (step.slots[i].role() != Role::input) continue;
    const Handle& slot = step.slots[i];
    loaded.arguments[i] = borrowed(call.whole(slot.storage()), slot, loaded.types[i]);
  }
  for (std::size_t i = 0; i < step.values.size(); ++i) {
    loaded.arguments[step.slots.size() + i] = call.value_of(step.values[i]);
  }
  const HostCall arguments(loaded.arguments);
  const PlannedStep& planned = schedule.plan[index];
  if (planned.packing && (sanitizes_ || CallScope::is_anyone_observing())) {
    if (!loaded.whole) loaded.whole = arena->load(planned.op, options.chip);
    return loaded.whole->run(arguments, step.where);
  }
  return options.check ? run_checked(index, arguments, where)
                       : loaded.op->run(arguments, step.where);
}

CallResult Version::run_checked(std::size_t index, const HostCall& call, Location where) {
  const Step& step = schedule.recording.steps[index];
  const Operator& op = steps_[index].op->op();
  const auto& slots = op.definition().slots();
  const auto storage_of = [&](const Slot* slot) { return step.slots[slot->position()].storage(); };

  std::vector<Argument> before(call.arguments().begin(), call.arguments().end());
  std::vector<Argument> expected = before;
  std::vector<std::string> operands;
  std::vector<const Slot*> written;
  for (const Slot* slot : slots) {
    const auto overwrites = [&](const Slot* other) {
      return other->is_written() && storage_of(other) == storage_of(slot);
    };
    if (slot->is_read() && std::ranges::any_of(slots, overwrites)) {
      before[slot->position()] = call[*slot].clone();
    }
    if (slot->is_written()) {
      expected[slot->position()] = call[*slot].clone();
      written.push_back(slot);
    }
    operands.push_back(slot->name() + "=" + storage_of(slot)->name);
  }
  op.definition().reference(HostCall(expected));
  const CallResult result = steps_[index].op->run(call, step.where);

  const auto verdicts =
      op.judge(HostCall(before), call, HostCall(expected), *steps_[index].tolerance);
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (verdicts[i]) continue;
    Diagnostic mismatch{
        Kind::mismatch,
        step.where,
        fmt::format("step {} of {}, {}, wrote a {} that differs from its reference: {}", index,
                    recording.name, op.text(), written[i]->name(), verdicts[i].detail),
        {{step.where, fmt::format("its buffers are {}", fmt::join(operands, ", "))}}};
    if (where.known()) mismatch.notes.push_back({where, "in this call"});
    throw Error(std::move(mismatch));
  }
  return result;
}

}  // namespace detail

const Recording& CompiledGraph::recording() const { return version_->recording; }
const std::vector<PlannedStep>& CompiledGraph::plan() const { return version_->schedule.plan; }
const CompileOptions& CompiledGraph::options() const { return version_->options; }
std::int64_t CompiledGraph::scratch_bytes() const { return version_->plan.bytes; }

bool CompiledGraph::shares_memory_with(const CompiledGraph& other) const {
  return version_->arena == other.version_->arena;
}

Results CompiledGraph::call(const std::vector<Tensor>& inputs, const Values& values,
                            Location where) const {
  const std::lock_guard guard(version_->arena->mutex);
  return version_->call(inputs, values, where);
}

Tensor CompiledGraph::contents(const Handle& handle, Location where) const {
  const std::lock_guard guard(version_->arena->mutex);
  if (!handle || handle.role() == Role::input || handle.role() == Role::intermediate ||
      (!version_->arena->holds(handle.storage()) &&
       std::ranges::count(recording().storages(), handle.storage()) == 0)) {
    reject<KeyError>(where, "{} is not a state, a weight or an output of this version of {}",
                     handle.text(), recording().name);
  }
  if (version_->has_coded(handle.storage())) {
    reject<KeyError>(where, "the device holds {} as coded rows; change the array and compile again",
                     handle.text());
  }
  if (!handle.is_dense()) reject<TypeError>(where, "{} is a view; read all of it", handle.text());
  return version_->arena->writable(handle.storage())
      .view(*handle.offset().constant() * size_of(handle.dtype()), handle.type());
}

void CompiledGraph::load() const {
  const std::lock_guard guard(version_->arena->mutex);
  version_->arena->follow_weights();
  version_->load();
}

bool CompiledGraph::is_loaded() const {
  const std::lock_guard guard(version_->arena->mutex);
  return version_->is_loaded();
}

void CompiledGraph::release() const {
  const std::lock_guard guard(version_->arena->mutex);
  detail::require_idle(*version_->arena, recording(), Location::unknown());
  version_->arena->release();
}

}  // namespace ironsand
