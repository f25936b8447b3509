#include "ironsand/graph/graph.hpp"

#include <algorithm>
#include <set>

#include "core/fail.hpp"
#include "graph/recorder.hpp"
#include "graph/version.hpp"
#include "graph/version_table.hpp"

namespace ironsand {
namespace {

constexpr int deepest_nesting = 64;

std::vector<Tensor> present_inputs(std::vector<Tensor> inputs) {
  std::erase_if(inputs, [](const Tensor& input) { return !input; });
  return inputs;
}

}  // namespace

Graph::Graph(const std::vector<Parameter>& parameters, Location where)
    : parameters_(parameters),
      where_(where),
      arena_(std::make_shared<detail::Arena>()),
      versions_(std::make_unique<detail::VersionTable>()) {
  if (!std::ranges::is_partitioned(parameters, &Parameter::is_tensor)) {
    reject<TypeError>(where, "a graph's tensors come before its per-call values");
  }
  std::set<std::string> names;
  for (const Parameter& parameter : parameters) {
    if (parameter.name.empty() || !names.insert(parameter.name).second) {
      reject<TypeError>(where, "'{}' is not a name of one parameter", parameter.name);
    }
    if (!is_integer(parameter.dtype)) {
      reject<TypeError>(where, "the per-call value {} must be an integer, not {}", parameter.name,
                        name_of(parameter.dtype));
    }
  }
}

Graph::~Graph() = default;
Graph::Graph(Graph&&) noexcept = default;
Graph& Graph::operator=(Graph&&) noexcept = default;

void Graph::require_body(const std::vector<bool>& takes_tensor) const {
  if (!std::ranges::equal(takes_tensor, parameters_, {}, {}, &Parameter::is_tensor)) {
    reject<TypeError>(where_,
                      "the body must take a Handle for each tensor, and then an Expression "
                      "for each per-call value");
  }
}

void Graph::sort_argument(const Tensor& tensor, std::vector<Tensor>& inputs, Values&) const {
  inputs.push_back(tensor);
}

void Graph::sort_argument(std::int64_t value, std::vector<Tensor>&, Values& values) const {
  const std::size_t index =
      std::ranges::count_if(parameters_, &Parameter::is_tensor) + values.size();
  if (index >= parameters_.size()) {
    reject<TypeError>(where_, "{} has only {}", name,
                      counted(std::ssize(values), "per-call value"));
  }
  values[parameters_[index].name] = value;
}

Recording Graph::record(const InputTypes& types, Location where) const {
  for (const auto& [input, type] : types) {
    const auto parameter = std::ranges::find(parameters_, input, &Parameter::name);
    if (parameter == parameters_.end() || !parameter->is_tensor()) {
      reject<TypeError>(where, "{} has no tensor input '{}'", name, input);
    }
    if (type.elements() == 0) reject(where, "the input {} has no elements", input);
  }
  Recorder recorder(name, parameters_);
  recorder.profile = recorder.outermost_profile = profile ? &*profile : nullptr;
  if (profile) recorder.recording.profile.add_fusions_of(*profile);
  std::vector<BodyArgument> arguments;
  for (const Parameter& parameter : parameters_) {
    if (!parameter.is_tensor()) {
      arguments.emplace_back(Expression::of(parameter.name));
    } else if (const auto type = types.find(parameter.name); type != types.end()) {
      recorder.recording.inputs.push_back(
          recorder.allocate(Role::input, type->first, type->second));
      arguments.emplace_back(recorder.recording.inputs.back());
    } else if (parameter.sort == Parameter::Sort::optional_tensor) {
      arguments.emplace_back(Handle());
    } else {
      reject<TypeError>(where, "{} needs its input '{}'", name, parameter.name);
    }
  }
  return recorder.finish(body_(arguments), where);
}

Returned Graph::record_inline(const std::vector<Handle>& inputs,
                              const std::map<std::string, Expression>& values,
                              Location where) const {
  Recorder& recorder = Recorder::current("a call on handles", where);
  std::vector<BodyArgument> arguments;
  std::size_t inputs_used = 0, values_used = 0;
  for (const Parameter& parameter : parameters_) {
    const auto value = values.find(parameter.name);
    if (parameter.sort == Parameter::Sort::carried) {
      reject<TypeError>(where, "{} has carried values, so no other graph can call it", name);
    } else if (parameter.is_tensor()) {
      const Handle input = inputs_used < inputs.size() ? inputs[inputs_used++] : Handle();
      if (!input && parameter.sort == Parameter::Sort::tensor) {
        reject<TypeError>(where, "{} needs its input '{}'", name, parameter.name);
      }
      arguments.emplace_back(input);
    } else if (value != values.end()) {
      arguments.emplace_back(value->second);
      ++values_used;
    } else if (parameter.default_value) {
      arguments.emplace_back(Expression(*parameter.default_value));
    } else {
      reject<TypeError>(where, "{} needs a value for '{}'", name, parameter.name);
    }
  }
  if (inputs_used != inputs.size() || values_used != values.size()) {
    reject<TypeError>(where, "{} is given an input or a value that it does not have", name);
  }
  if (recorder.nesting == deepest_nesting) {
    reject(where, "graphs are nested more than {} deep; does {} call itself?", deepest_nesting,
           name);
  }
  struct Nested {
    int& depth;
    ~Nested() { --depth; }
  };
  const Nested nested{++recorder.nesting};
  std::optional<ProfileScope> scope;
  if (profile) scope.emplace(*profile, where);
  return body_(arguments);
}

CompiledGraph Graph::build(const InputTypes& types, const CompileOptions& options,
                           Location where) const {
  CompileOptions chosen = options;
  if (!chosen.device) chosen.device = current_device();
  Recording recording = record(types, where);
  // Whoever compiles the same shapes again may have changed what an operator of theirs builds.
  const CompiledGraph* old = versions_->find(detail::key_of(recording));
  if (old != nullptr && old->version_->generation == arena_->generation) arena_->forget_operators();
  return CompiledGraph(std::make_shared<detail::Version>(std::move(recording), chosen, arena_));
}

CompiledGraph Graph::compile(const InputTypes& types, const CompileOptions& options,
                             Location where) {
  const std::lock_guard guard(arena_->mutex);
  CompiledGraph compiled = build(types, options, where);
  versions_->store(compiled);
  return compiled;
}

std::vector<CompiledGraph> Graph::versions() const {
  const std::lock_guard guard(arena_->mutex);
  return versions_->all();
}

void Graph::invalidate() {
  const std::lock_guard guard(arena_->mutex);
  ++arena_->generation;
  versions_->reference_recordings.clear();
}

CompiledGraph Graph::up_to_date(const CompiledGraph& version, Location where) {
  const std::lock_guard guard(arena_->mutex);
  if (version.version_->arena != arena_) reject(where, "this is not a version of {}", name);
  const auto is_current = [&](const CompiledGraph& each) {
    return each.version_->generation == arena_->generation;
  };
  if (is_current(version)) return version;
  const CompileOptions& options = version.options();
  CompiledGraph stored = *versions_->find(detail::key_of(version.recording()));
  const bool is_alike = stored.options().check == options.check &&
                        stored.options().device == options.device &&
                        stored.options().chip == options.chip;
  if (is_alike && is_current(stored)) return stored;
  CompiledGraph compiled = build(version.recording().input_types(), options, where);
  // A version that was replaced by one with other options must not take its place back.
  if (is_alike) versions_->store(compiled);
  return compiled;
}

InputTypes Graph::types_of(const std::vector<Tensor>& inputs, Location where) const {
  const auto most = std::ranges::count_if(parameters_, &Parameter::is_tensor);
  if (std::ssize(inputs) > most) {
    reject<TypeError>(where, "{} takes {}, not {}", name, counted(most, "tensor"), inputs.size());
  }
  InputTypes types;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]) types[parameters_[i].name] = inputs[i].type();
  }
  return types;
}

Values Graph::with_defaults(Values values, Location where) const {
  for (const Parameter& parameter : parameters_) {
    if (parameter.is_tensor() || values.contains(parameter.name)) continue;
    if (!parameter.default_value) {
      reject<TypeError>(where, "{} needs a value for '{}'", name, parameter.name);
    }
    values[parameter.name] = *parameter.default_value;
  }
  return values;
}

Results Graph::call(const std::vector<Tensor>& inputs, const Values& values, Location where) {
  const std::lock_guard guard(arena_->mutex);
  const CompiledGraph* found = versions_->find(inputs);
  // A new shape is built like the last one, so that a checked graph stays checked.
  const CompiledGraph* last = versions_->newest();
  CompiledGraph version =
      found != nullptr ? *found
                       : compile(types_of(inputs, where),
                                 last != nullptr ? last->options() : CompileOptions(), where);
  if (version.version_->generation != arena_->generation) version = up_to_date(version, where);
  const Values all = with_defaults(values, where);
  if (inputs.size() == version.recording().inputs.size()) return version.call(inputs, all, where);
  return version.call(present_inputs(inputs), all, where);
}

Results Graph::reference(const std::vector<Tensor>& inputs, const Values& values, Location where) {
  const std::lock_guard guard(arena_->mutex);
  const detail::InputKey key = detail::key_of(inputs);
  std::shared_ptr<const Recording> recording = versions_->reference_recordings[key];
  if (!recording) {
    recording = std::make_shared<const Recording>(record(types_of(inputs, where), where));
    versions_->reference_recordings[key] = recording;
  }
  return run_reference(*recording, present_inputs(inputs), with_defaults(values, where), where);
}

void Graph::release() {
  const std::lock_guard guard(arena_->mutex);
  if (const CompiledGraph* any = versions_->newest()) any->release();
}

CarriedLoop::CarriedLoop(CompiledGraph first, CompiledGraph body, Location where)
    : first_(std::move(first)), body_(std::move(body)) {
  const Recording& looped = body_.recording();
  if (!first_.shares_memory_with(body_)) reject(where, "a loop's versions must be of one graph");
  if (looped.returned.carry.empty()) reject(where, "{} carries no values", looped.name);
  if (!looped.inputs.empty()) {
    reject(where, "a loop's body takes no inputs, but this takes {}", looped.inputs[0].name());
  }
  if (!looped.host_steps.empty() || !first_.recording().host_steps.empty()) {
    reject(where, "{} has a step on the host, so it cannot loop on the device", looped.name);
  }
  for (const std::string& value : looped.values_read()) {
    if (!looped.returned.carry.contains(value)) {
      reject(where, "a loop's body reads only carried values, which '{}' is not", value);
    }
  }
}

Results CarriedLoop::start(const std::vector<Tensor>& inputs, const Values& values,
                           Location where) {
  Results results = first_.call(inputs, values, where);
  carry_ = results.carry;
  return results;
}

void CarriedLoop::replace_body(CompiledGraph body, Location where) {
  if (body != body_) body_ = CarriedLoop(first_, std::move(body), where).body_;
}

Results CarriedLoop::next(Location where) {
  if (!carry_) reject<StateError>(where, "start the loop before taking steps");
  Results results = body_.call({}, *carry_, where);
  carry_ = results.carry;
  return results;
}

}  // namespace ironsand
