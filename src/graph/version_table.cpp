#include "graph/version_table.hpp"

namespace ironsand::detail {
namespace {

void add_to_key(InputKey& key, std::int64_t position, const Type& type) {
  key.insert(key.end(), {position, static_cast<std::int64_t>(type.dtype), std::ssize(type.shape)});
  key.insert(key.end(), type.shape.begin(), type.shape.end());
}

/// Whether the recording has just the inputs that are not empty, in their types.
bool takes_inputs(const Recording& recording, const std::vector<Tensor>& inputs) {
  auto next = recording.inputs.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    if (next == recording.inputs.end() || i >= recording.parameters.size() ||
        next->name() != recording.parameters[i].name || next->storage()->type != inputs[i].type()) {
      return false;
    }
    ++next;
  }
  return next == recording.inputs.end();
}

}  // namespace

InputKey key_of(const std::vector<Tensor>& inputs) {
  InputKey key;
  for (std::int64_t i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i]) add_to_key(key, i, inputs[i].type());
  }
  return key;
}

InputKey key_of(const Recording& recording) {
  InputKey key;
  for (const Handle& input : recording.inputs) {
    const auto parameter = std::ranges::find(recording.parameters, input.name(), &Parameter::name);
    add_to_key(key, parameter - recording.parameters.begin(), input.storage()->type);
  }
  return key;
}

const CompiledGraph* VersionTable::find(const InputKey& key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? &found->second.version : nullptr;
}

const CompiledGraph* VersionTable::find(const std::vector<Tensor>& inputs) {
  if (last_found_ == nullptr || !takes_inputs(last_found_->recording(), inputs)) {
    last_found_ = find(key_of(inputs));
  }
  return last_found_;
}

void VersionTable::store(const CompiledGraph& version) {
  const auto entry =
      entries_.insert_or_assign(key_of(version.recording()), Entry{version, stored_++}).first;
  newest_ = &entry->second.version;
}

std::vector<CompiledGraph> VersionTable::all() const {
  std::map<std::int64_t, const CompiledGraph*> ordered;
  for (const auto& [key, entry] : entries_) ordered[entry.order] = &entry.version;
  std::vector<CompiledGraph> versions;
  versions.reserve(ordered.size());
  for (const auto& [order, version] : ordered) versions.push_back(*version);
  return versions;
}

}  // namespace ironsand::detail
