// From calls to groups of steps, and from their searches to a profile.

#include "ironsand/graph/tune.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "core/fail.hpp"
#include "graph/call.hpp"
#include "graph/recorder.hpp"
#include "graph/tune/search.hpp"
#include "graph/tune/version_search.hpp"
#include "timing/finished_call.hpp"

namespace ironsand {
namespace tuning {
namespace {

/// Every param that a file can hold, as a profile sees it, so that the entry outranks the others
/// and reaches no step of another shape.
Fields keys_of(const Operator& op) {
  const auto draft = op.kind().draft(op.given());
  Fields keys;
  for (const Field* field : draft->fields()) {
    if (field->is_tunable() || !field->options().settable) continue;
    const auto* real = std::get_if<double>(&field->value());
    if (std::holds_alternative<AccessPattern>(field->value())) continue;
    if (real == nullptr || std::isfinite(*real)) keys[field->name()] = field->value();
  }
  return keys;
}

/// Whether the entry for `wide` would match the steps of `narrow`.
bool covers(const TunedStep& wide, const TunedStep& narrow) {
  return narrow.kind.is_a(wide.kind) && std::ranges::all_of(wide.keys, [&](const auto& key) {
           const auto own = narrow.keys.find(key.first);
           return own != narrow.keys.end() && own->second == key.second;
         });
}

bool is_same_use(const Use& a, const Use& b) {
  return a.op == b.op && a.values == b.values && a.open == b.open &&
         std::ranges::equal(a.contents, b.contents, {}, &Tensor::data, &Tensor::data);
}

/// Merges `added` with the groups that one entry cannot tell from it.
void add_group(std::vector<Group>& groups, Group added) {
  const auto is_open = [](const Group& group) { return !group.uses[0].open.empty(); };
  std::size_t place = groups.size();
  for (std::size_t i = groups.size(); i-- > 0;) {
    Group& earlier = groups[i];
    if (is_open(earlier) != is_open(added)) continue;
    if (!covers(earlier.step, added.step)) {
      if (!covers(added.step, earlier.step)) continue;
      earlier.step.kind = added.step.kind;
      earlier.step.keys = added.step.keys;
    }
    earlier.step.count += added.step.count;
    for (Use& use : added.uses) {
      const auto same = std::ranges::find_if(
          earlier.uses, [&](const Use& known) { return is_same_use(known, use); });
      if (same != earlier.uses.end()) {
        std::ranges::transform(same->weights, use.weights, same->weights.begin(), std::plus());
      } else {
        earlier.uses.push_back(std::move(use));
      }
    }
    added = std::move(earlier);
    groups.erase(groups.begin() + static_cast<std::ptrdiff_t>(place = i));
  }
  // A subclass may have tunables that the entry's class has not.
  std::ranges::stable_sort(added.uses, std::greater(), [&](const Use& use) {
    return std::pair(use.op.kind() == added.step.kind, use.open.size());
  });
  groups.insert(groups.begin() + static_cast<std::ptrdiff_t>(place), std::move(added));
}

Group group_of(Use use) { return {{use.op.kind(), keys_of(use.op), 1}, {std::move(use)}}; }

void check_contents(const TimedCall& call, Location where) {
  const auto storages = call.recording.storages();
  for (const auto& [name, tensor] : call.contents) {
    const auto found = std::ranges::find(storages, name, &Storage::name);
    if (found == storages.end()) {
      reject<KeyError>(where, "{} has no tensor '{}' to give contents to", call.recording.name,
                       name);
    }
    const Type& type = (*found)->type;
    if (tensor.dtype() != type.dtype || tensor.elements() != type.elements()) {
      reject(where, "the contents of {} must be {}, not {}", name, type.text(),
             tensor.type().text());
    }
  }
}

Values values_with_defaults(const TimedCall& call) {
  Values values = call.values;
  for (const Parameter& parameter : call.recording.parameters) {
    if (parameter.default_value) values.emplace(parameter.name, *parameter.default_value);
  }
  return values;
}

/// Takes the flags that code an operand out of `open`, unless that is to be tried.
void close_coding(ValueNames& open, const Step& step, const TuneOptions& options) {
  for (const Slot* slot : step.op.definition().slots()) {
    const Field* flag = slot->options().coded.value_or(Coding()).when;
    const bool is_tried =
        options.coded_weights && step.slots[slot->position()].role() == Role::weight;
    if (flag != nullptr && !is_tried) open.erase(flag->name());
  }
}

void add_call(std::vector<Group>& groups, const TimedCall& call, const Device& device,
              const TuneOptions& options) {
  const Recording& recording = call.recording;
  const Location where = options.where;
  if (!std::isfinite(call.weight) || call.weight <= 0) {
    reject(where, "the weight of a call must be positive, not {}", call.weight);
  }
  check_contents(call, where);
  const Values values = values_with_defaults(call);
  ValueNames needed;
  for (const Limit& limit : recording.limits) needed.insert(limit.value.name());
  needed.erase("");
  std::vector<Tensor> inputs;
  inputs.reserve(recording.inputs.size());
  for (const Handle& input : recording.inputs) inputs.push_back(Tensor::zeros(input.type()));
  const GraphCall checked(recording, needed, inputs, values, {}, where);

  std::optional<Operator> previous;
  for (const Step& step : recording.steps) {
    Use use{.op = step.op, .device = device, .open = step.open_tunables, .weights = {0, 0, 0}};
    close_coding(use.open, step, options);
    const Operator resolved = step.op.resolved(device);
    using enum timing::Entry;
    const timing::Entry entry = !previous               ? dispatch
                                : *previous == resolved ? none
                                                        : reconfiguration;
    use.weights[static_cast<std::size_t>(entry)] = call.weight;
    previous = resolved;

    const OperatorDefinition& definition = step.op.definition();
    for (std::size_t i = 0; i < step.values.size(); ++i) {
      const PerCall& value = *definition.values()[i];
      if (value.varies()) use.values[value.name()] = checked.value_of(step.values[i]);
    }
    for (const Slot* slot : definition.slots()) {
      const Handle& handle = step.slots[slot->position()];
      const auto given = call.contents.find(handle.storage()->name);
      const std::int64_t start = *handle.offset().constant() * size_of(handle.dtype());
      use.contents.push_back(given != call.contents.end() ? given->second.view(start, slot->type())
                                                          : Tensor());
    }
    add_group(groups, group_of(std::move(use)));
  }
}

/// Runs the group as it starts, and returns what there is to search.
std::vector<Axis> survey(Group& group, const TuneOptions& options) {
  const auto is_held = [&](const OperatorClass& kind) {
    return std::ranges::any_of(group.uses,
                               [&](const Use& use) { return use.op.kind().is_a(kind); });
  };
  const bool held =
      !options.tunables || group.is_fused || std::ranges::any_of(options.hold, is_held);
  std::vector<Axis> axes = held ? std::vector<Axis>() : axes_of(group.uses[0]);
  Trial start{setting_of(group.uses[0].at({}), axes), 0};
  for (const Use& use : group.uses) {
    start.predicted_nanoseconds += TrialRunner(use).start_nanoseconds();
  }
  group.step.trials.push_back(std::move(start));
  if (axes.empty()) group.step.search = held ? "held" : "no tunable is open";
  return axes;
}

/// Whether the budget, which starts now, is spent.
std::function<bool()> budget_clock(const TuneOptions& options) {
  if (std::isnan(options.budget_seconds) || options.budget_seconds < 0) {
    reject(options.where, "the budget must be 0 seconds or more, not {}", options.budget_seconds);
  }
  using Clock = std::chrono::steady_clock;
  return [budget = options.budget_seconds, began = Clock::now()] {
    return std::chrono::duration<double>(Clock::now() - began).count() >= budget;
  };
}

Tuning tune_groups(std::vector<Group>& groups, const Device& device, const TuneOptions& options,
                   const Submit& submit, const std::function<bool()>& is_out_of_time) {
  if (options.exhaustive_up_to < 0) reject(options.where, "exhaustive_up_to is negative");
  std::vector<std::pair<Group*, std::vector<Axis>>> searches;
  std::size_t uses = 0;
  for (Group& group : groups) {
    for (Use& use : group.uses) {
      use.id = uses++;
      use.same_bits = options.same_bits;
    }
    std::vector<Axis> axes = survey(group, options);
    if (!axes.empty()) searches.emplace_back(&group, std::move(axes));
  }
  // A budget goes to the slowest steps first.
  std::ranges::stable_sort(searches, std::greater(), [](const auto& each) {
    return each.first->step.trials[0].predicted_nanoseconds;
  });
  for (std::size_t i = 0; i < searches.size(); ++i) {
    Group& group = *searches[i].first;
    const auto show = [&](bool is_finished) {
      if (options.progress) options.progress({group.step, i + 1, searches.size(), is_finished});
    };
    search(group, searches[i].second, options, {submit, is_out_of_time, [&] { show(false); }});
    show(true);
  }

  Tuning tuning{device, options.start.value_or(Profile()), {}};
  for (const Group& group : groups) tuning.steps.push_back(group.step);
  tuning.merge_into(tuning.profile, options.where);
  return tuning;
}

/// Throws unless each step, recorded under the tuned profile, is an operator that was timed.
void require_applied(const std::vector<Group>& groups, const std::vector<TimedCall>& calls,
                     const Device& device, Location where) {
  std::vector<Operator> timed;
  for (const auto& [step, uses, is_fused] : groups) {
    const Fields setting = step.best != 0 ? step.trials[step.best].tunables : Fields();
    for (const Use& use : uses) timed.push_back(use.at(setting));
  }
  for (const TimedCall& call : calls) {
    for (const Step& step : call.recording.steps) {
      const Operator op = step.op.resolved(device);
      if (std::ranges::find(timed, op) != timed.end()) continue;
      throw Error({Kind::invalid,
                   where,
                   fmt::format("the tuned profile does not reach {}; record every call under the "
                               "profile that is given, and with the same steps",
                               op.text()),
                   {{step.where, "the step is recorded here"}}});
    }
  }
}

/// The calls as the search for fusions takes them.
std::vector<TimedCall> resolved_calls(std::vector<TimedCall> calls, const Device& device) {
  for (TimedCall& call : calls) {
    call.values = values_with_defaults(call);
    for (Step& step : call.recording.steps) step.op = step.op.resolved(device);
  }
  return calls;
}

/// What the calls' own fusions and packings save, together with those of `found`.
double saving_of(const std::vector<TimedCall>& calls, const Profile& found,
                 passes::Context& context, StepTimer& timer) {
  double saved = 0;
  for (const TimedCall& call : calls) {
    Profile all = call.recording.profile;
    all.add_fusions_of(found);
    if (all.fusions().empty() && all.packings().empty()) continue;
    saved += timer.time_of(passes::schedule(call.recording, Profile(), context), call) -
             timer.time_of(passes::schedule(call.recording, all, context), call);
  }
  return saved;
}

/// Other tunables could break a fusion or a packing that the profile has, so its steps keep theirs.
void hold_fused_groups(std::vector<Group>& groups, const TimedCall& call,
                       passes::Context& context) {
  const Recording& recording = call.recording;
  for (const PlannedStep& planned : passes::schedule(recording, recording.profile, context).plan) {
    if (!planned.fusion && !planned.packing) continue;
    for (const std::size_t index : planned.steps) {
      const Operator& op = recording.steps[index].op;
      const TunedStep own{op.kind(), keys_of(op)};
      for (Group& group : groups) group.is_fused |= covers(group.step, own);
    }
  }
}

Profile search_versions(const std::vector<TimedCall>& calls, const TuneOptions& options,
                        passes::Context& context, StepTimer& timer,
                        const std::function<bool()>& is_out_of_time) {
  Profile found;
  std::vector<InputTypes> searched;
  for (const TimedCall& call : calls) {
    const InputTypes version = call.recording.input_types();
    if (std::ranges::count(searched, version) > 0 || is_out_of_time()) continue;
    searched.push_back(version);
    std::vector<TimedCall> own = calls;
    std::erase_if(own, [&](const TimedCall& x) { return x.recording.input_types() != version; });
    VersionSearch search(std::move(own), options, context, timer, is_out_of_time);
    found.add_fusions_of(search_version(search));
  }
  return found;
}

}  // namespace

Tuning tune_operator(const Operator& op, const ValueNames& pinned, const Values& values,
                     const TuneOptions& options, const Submit& submit) {
  const Device device = options.device.value_or(op.definition().device());
  Fields fields = op.given();
  if (options.start) fields.merge(options.start->tunables_for(op.kind(), fields, options.where));
  ValueNames varying = op.varying(), open = tunables_left_open(op.definition(), {});
  for (const auto& [name, value] : values) varying.insert(name);
  for (const std::string& name : pinned) open.erase(name);
  for (const Field* field : op.definition().fields()) {
    const bool codes = passes::codes_a_weight(op.definition(), *field);
    if (codes && !options.coded_weights) open.erase(field->name());
  }
  const Operator start(op.kind(), fields, varying, op.definition().where());
  std::vector<Group> groups{group_of({start, device, values, {}, open})};
  return tune_groups(groups, device, options, submit, budget_clock(options));
}

Tuning tune_calls(const std::function<std::vector<TimedCall>(const Profile&)>& record,
                  const TuneOptions& options, const Submit& submit) {
  const Device device = options.device.value_or(current_device());
  const std::function<bool()> is_out_of_time = budget_clock(options);
  std::vector<Group> groups;
  std::vector<TimedCall> calls = record(options.start.value_or(Profile()));
  for (const TimedCall& call : calls) add_call(groups, call, device, options);
  if (groups.empty()) reject(options.where, "there is no step to tune");
  passes::Context context(device);
  StepTimer timer;
  calls = resolved_calls(std::move(calls), device);
  for (const TimedCall& call : calls) hold_fused_groups(groups, call, context);

  Tuning tuning = tune_groups(groups, device, options, submit, is_out_of_time);
  tuning.saved_before = saving_of(calls, Profile(), context, timer);
  calls = resolved_calls(record(tuning.profile), device);
  require_applied(groups, calls, device, options.where);
  if (options.packings || !options.fusions.empty()) {
    tuning.found = search_versions(calls, options, context, timer, is_out_of_time);
  }
  tuning.saved_after = saving_of(calls, tuning.found, context, timer);
  tuning.profile.add_fusions_of(tuning.found);
  return tuning;
}

}  // namespace tuning

void Tuning::merge_into(Profile& other, Location where) const {
  for (const TunedStep& step : steps) {
    if (step.best == 0) continue;
    Fields fields = step.trials[step.best].tunables;
    fields.insert(step.keys.begin(), step.keys.end());
    other.set(step.kind, fields, where);
  }
  other.add_fusions_of(found);
}

Tuning tune(const Operator& op, const Values& values, const TuneOptions& options) {
  ValueNames given;
  for (const auto& [name, value] : op.given()) given.insert(name);
  return tuning::tune_operator(op, given, values, options, {});
}

Tuning tune(Graph& graph, const InputTypes& types, const Values& values,
            const TuneOptions& options) {
  struct Restore {
    ~Restore() { graph.profile = std::move(own); }
    Graph& graph;
    std::optional<Profile> own;
  };
  const Restore restore{graph, graph.profile};
  TuneOptions chosen = options;
  if (!chosen.start) chosen.start = graph.profile;
  const auto record = [&](const Profile& profile) {
    graph.profile = profile;
    return std::vector<TimedCall>{{graph.record(types, options.where), values}};
  };
  return tune(record, chosen);
}

Tuning tune(const std::function<std::vector<TimedCall>(const Profile&)>& record,
            const TuneOptions& options) {
  return tuning::tune_calls(record, options, {});
}

}  // namespace ironsand
