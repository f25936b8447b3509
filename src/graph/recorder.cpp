#include "graph/recorder.hpp"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "core/fail.hpp"

namespace ironsand {
namespace {

thread_local Recorder* current_recorder = nullptr;
std::atomic<std::uint64_t> recordings_made = 0;

bool is_computed(const Handle& handle) {
  return handle.is_whole() &&
         (handle.role() == Role::intermediate || handle.role() == Role::output);
}

}  // namespace

Recorder::Recorder(std::string name, std::vector<Parameter> parameters)
    : recording{.name = std::move(name), .parameters = std::move(parameters)},
      id_(++recordings_made),
      outer_(std::exchange(current_recorder, this)) {}

Recorder::~Recorder() { current_recorder = outer_; }

bool is_recording() { return current_recorder != nullptr; }

Recorder& Recorder::current(std::string_view action, Location where) {
  if (!is_recording()) reject<TypeError>(where, "{} belongs inside a graph's body", action);
  return *current_recorder;
}

Handle Recorder::allocate(Role role, std::string name, Type type) const {
  return Handle(std::make_shared<Storage>(
      Storage{.role = role, .name = std::move(name), .type = std::move(type), .recording = id_}));
}

void Recorder::require_own(const Handle& handle, Location where) const {
  if (!handle) reject<TypeError>(where, "an optional input that was left out is used as a tensor");
  if (handle.storage()->recording != 0 && handle.storage()->recording != id_) {
    reject<TypeError>(where, "{} belongs to another recording; keep values in a state instead",
                      handle.text());
  }
}

void Recorder::require_own(const Expression& value, Location where) const {
  const auto declares = [&](const Parameter& parameter) {
    return !parameter.is_tensor() && parameter.name == value.name();
  };
  if (!value.constant() && std::ranges::none_of(recording.parameters, declares)) {
    reject<TypeError>(where, "'{}' is not a per-call value of {}", value.name(), recording.name);
  }
}

Operator Recorder::operator_for(const OperatorClass& kind, const Fields& fields,
                                const ValueNames& varying, Location where) {
  std::string key = where.text() + kind.name();
  for (const auto& [name, value] : fields) key += text_of(value) + ' ';
  if (const auto known = operators_.find(key); known != operators_.end()) {
    const Operator& op = known->second;
    if (op.kind() == kind && op.given() == fields && op.varying() == varying) return op;
  }
  const Operator op(kind, fields, varying, where);
  return operators_.insert_or_assign(std::move(key), op).first->second;
}

void Recorder::add_limit(Limit limit) {
  require_own(limit.value, limit.where);
  const auto implies = [&](const Limit& known) {
    return known.value == limit.value && known.plus == limit.plus && known.low >= limit.low &&
           known.high <= limit.high;
  };
  if (std::ranges::none_of(recording.limits, implies)) recording.limits.push_back(std::move(limit));
}

void Recorder::check_carry(const Carry& carry, Location where) const {
  std::map<std::string, DType> declared;
  std::vector<std::string> wanted, given;
  for (const Parameter& parameter : recording.parameters) {
    if (parameter.sort == Parameter::Sort::carried) declared[parameter.name] = parameter.dtype;
  }
  for (const auto& [name, dtype] : declared) wanted.push_back(name);
  for (const auto& [name, next] : carry) given.push_back(name);
  if (wanted != given) {
    reject<TypeError>(where, "{} has the carried values [{}], but its body carries [{}]",
                      recording.name, fmt::join(wanted, ", "), fmt::join(given, ", "));
  }
  for (const auto& [name, next] : carry) {
    if (const auto* value = std::get_if<Expression>(&next)) {
      require_own(*value, where);
      if (value->is_linear() && !value->constant()) continue;
      reject<TypeError>(where, "the next {} must be linear in a per-call value, which {} is not",
                        name, value->text());
    }
    const auto& handle = std::get<Handle>(next);
    require_own(handle, where);
    if (!is_computed(handle) || handle.elements() != 1 || handle.dtype() != declared[name]) {
      reject<TypeError>(where, "the next {} must be one {} that a step computed, not {}", name,
                        name_of(declared[name]), handle.text());
    }
  }
}

void Recorder::check_host_writes(Location where) const {
  for (const HostStep& host : recording.host_steps) {
    for (const Handle& written : host.writes) {
      for (const Step& step : recording.steps) {
        const auto writes_it = [&](const Slot* slot) {
          return slot->is_written() && step.slots[slot->position()].storage() == written.storage();
        };
        if (std::ranges::none_of(step.op.definition().slots(), writes_it)) continue;
        Diagnostic both{Kind::invalid,
                        where,
                        fmt::format("on_host writes {}, which a step writes too, and IRON refuses "
                                    "that; give the host a state of its own",
                                    written.name()),
                        {{step.where, "the step is here"}}};
        if (Options::from_environment().strict) throw Error(std::move(both));
        both.severity = Severity::warning;
        return report(both);
      }
    }
  }
}

Recording Recorder::finish(Returned returned, Location where) {
  for (const Handle& output : returned.outputs) {
    require_own(output, where);
    if (!is_computed(output)) {
      reject<TypeError>(where,
                        "{} returns {}, which is not a whole result of a step; copy it first",
                        recording.name, output.text());
    }
    output.storage()->role = Role::output;
  }
  check_carry(returned.carry, where);
  check_host_writes(where);
  recording.returned = std::move(returned);
  return std::move(recording);
}

std::vector<std::shared_ptr<Storage>> Recording::storages() const {
  std::vector<std::shared_ptr<Storage>> found;
  std::set<const Storage*> seen;
  const auto note = [&](const std::vector<Handle>& handles) {
    for (const Handle& handle : handles) {
      if (seen.insert(handle.storage().get()).second) found.push_back(handle.storage());
    }
  };
  note(inputs);
  for (const Step& step : steps) note(step.slots);
  for (const HostStep& step : host_steps) {
    note(step.reads);
    note(step.writes);
  }
  return found;
}

InputTypes Recording::input_types() const {
  InputTypes types;
  for (const Handle& input : inputs) types[input.name()] = input.type();
  return types;
}

ValueNames Recording::values_read() const {
  // Whatever a step or an index reads has a limit.
  ValueNames names;
  for (const Limit& limit : limits) names.insert(limit.value.name());
  for (const auto& [name, next] : returned.carry) {
    names.insert(name);
    if (const auto* value = std::get_if<Expression>(&next)) names.insert(value->name());
  }
  names.erase("");
  return names;
}

ProfileScope::ProfileScope(const Profile& profile, Location where)
    : outer_(std::exchange(Recorder::current("a ProfileScope", where).profile, &profile)) {
  if (outer_ != nullptr) return;
  current_recorder->outermost_profile = &profile;
  current_recorder->recording.profile.add_fusions_of(profile);
}

ProfileScope::~ProfileScope() {
  if (current_recorder == nullptr) return;
  current_recorder->profile = outer_;
  if (outer_ == nullptr) current_recorder->outermost_profile = nullptr;
}

void on_host(std::function<void(const std::vector<Tensor>&)> action, std::vector<Handle> reads,
             std::vector<Handle> writes, Location where) {
  Recorder& recorder = Recorder::current("on_host", where);
  for (const auto* handles : {&reads, &writes}) {
    for (const Handle& handle : *handles) {
      recorder.require_own(handle, where);
      if (!handle.is_dense()) {
        reject<TypeError>(where, "on_host takes dense handles, not the view {}", handle.text());
      }
      if (handles == &writes && handle.role() != Role::state) {
        reject<TypeError>(where, "on_host writes only states, not {}", handle.text());
      }
    }
  }
  recorder.recording.host_steps.push_back(
      {recorder.recording.steps.size(), std::move(action), std::move(reads), std::move(writes)});
}

}  // namespace ironsand
