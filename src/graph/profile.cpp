#include "ironsand/graph/profile.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/fail.hpp"
#include "ops/names.hpp"

namespace ironsand {
namespace {

constexpr std::array<std::string_view, 5> fusion_kind_names = {"stream", "staged", "fold", "pack",
                                                               "merge"};

/// Brings the values of a fusion's steps, or of a packing's members, into their fields' types.
void check_members(std::vector<Profile::Entry>& members, std::string_view whole, Location where) {
  if (members.size() < 2) reject<TypeError>(where, "{} needs at least two steps", whole);
  for (auto& [kind, keys, tunables] : members) {
    const auto blank = kind.draft({}, where);
    for (Fields* fields : {&keys, &tunables}) {
      for (auto& [name, value] : *fields) {
        const Field* field = blank->find_field(name);
        const bool is_tunable = fields == &tunables;
        if (field == nullptr || field->is_tunable() != is_tunable ||
            (is_tunable && !field->options().settable)) {
          reject<TypeError>(where, "{} has no {} '{}'", kind.name(),
                            is_tunable ? "tunable" : "param", name);
        }
        value = field->checked(value, where);
      }
    }
  }
}

void check_edge(const Edge& edge, const std::vector<Profile::Entry>& steps, Location where) {
  if (edge.producer >= edge.consumer || edge.consumer >= steps.size()) {
    reject<TypeError>(where, "an edge goes from one of steps 0 to {} to a later one, not {} to {}",
                      steps.size() - 1, edge.producer, edge.consumer);
  }
  const auto producer = steps[edge.producer].kind.draft({}, where);
  const Slot* output = find_named(producer->declared_slots(), edge.output);
  if (output == nullptr || !output->is_written()) {
    reject<TypeError>(where, "{} has no output '{}'", producer->name(), edge.output);
  }
  const auto consumer = steps[edge.consumer].kind.draft({}, where);
  const Slot* input = find_named(consumer->declared_slots(), edge.input);
  if (input == nullptr || !input->is_read()) {
    reject<TypeError>(where, "{} has no input '{}'", consumer->name(), edge.input);
  }
}

template <class Item>
void add_missing(std::vector<Item>& known, const std::vector<Item>& others) {
  for (const Item& item : others) {
    if (std::find(known.begin(), known.end(), item) == known.end()) known.push_back(item);
  }
}

}  // namespace

std::string_view name_of(FusionKind kind) {
  return fusion_kind_names.at(static_cast<std::size_t>(kind));
}

FusionKind fusion_kind_named(std::string_view name, Location where) {
  const auto found = std::ranges::find(fusion_kind_names, name);
  if (found == fusion_kind_names.end()) {
    reject(where, "the kind of a fusion is one of {}, not '{}'", fmt::join(fusion_kind_names, ", "),
           name);
  }
  return static_cast<FusionKind>(found - fusion_kind_names.begin());
}

Profile& Profile::add_fusion(FusionKind kind, std::vector<Entry> steps, std::vector<Edge> edges,
                             std::vector<InputTypes> versions, Location where) {
  check_members(steps, "a fusion", where);
  for (const Edge& edge : edges) check_edge(edge, steps, where);
  const bool has_edges = kind != FusionKind::pack && kind != FusionKind::merge;
  if (edges.empty() == has_edges) {
    reject<TypeError>(where, "a {} {}", name_of(kind),
                      has_edges ? "needs an edge" : "has no edges");
  }
  if (kind == FusionKind::fold && edges.size() + 1 != steps.size()) {
    reject<TypeError>(where, "a fold has one edge from each step to the next");
  }
  fusions_.push_back({kind, std::move(steps), std::move(edges), std::move(versions), where});
  return *this;
}

Profile& Profile::add_packing(std::vector<Entry> members, std::vector<InputTypes> versions,
                              Location where) {
  check_members(members, "a packing", where);
  packings_.push_back({std::move(members), std::move(versions), where});
  return *this;
}

Profile& Profile::add_fusions_of(const Profile& other) {
  add_missing(fusions_, other.fusions_);
  add_missing(packings_, other.packings_);
  return *this;
}

Profile& Profile::add(const OperatorClass& kind, const Fields& fields, Location where) {
  const auto draft = kind.draft(fields, where);
  Entry entry{kind, {}, {}};
  for (const auto& [name, value] : fields) {
    const Field& field = *draft->find_field(name);
    if (!field.is_tunable()) {
      if (value.index() == 0 && !field.options().optional) {
        reject<TypeError>(where, "every {} has a {}, so an entry where it is None matches nothing",
                          kind.name(), name);
      }
      entry.keys[name] = value.index() == 0 ? value : field.value();
    } else if (value.index() != 0) {
      entry.tunables[name] = field.value();
    }
  }
  if (entry.tunables.empty()) {
    std::vector<std::string> names;
    for (const Field* field : draft->fields()) {
      if (field->is_tunable() && field->options().settable) names.push_back(field->name());
    }
    reject<TypeError>(where, "an entry for {} must give one of its tunables: {}", kind.name(),
                      fmt::join(names, ", "));
  }
  entries_.push_back(std::move(entry));
  return *this;
}

Profile& Profile::set(const OperatorClass& kind, const Fields& fields, Location where) {
  const Entry wanted = Profile().add(kind, fields, where).entries_[0];
  bool is_new = true;
  for (Entry& entry : entries_) {
    if (!kind.is_a(entry.kind) || entry.keys != wanted.keys) continue;
    // A base class's entry ties with this class's, so the two must agree where they overlap.
    for (const auto& [name, value] : wanted.tunables) {
      if (entry.kind == kind || entry.tunables.contains(name)) entry.tunables[name] = value;
    }
    is_new = is_new && entry.kind != kind;
  }
  if (is_new) entries_.push_back(wanted);
  return *this;
}

Fields Profile::tunables_for(const OperatorClass& kind, const Fields& given, Location where) const {
  const auto draft = kind.draft(given, where);
  const auto agrees = [&](const auto& key) {
    const Field* field = draft->find_field(key.first);
    return field != nullptr && field->value() == key.second;
  };
  std::map<std::string, const Entry*> best;
  for (const Entry& entry : entries_) {
    if (!kind.is_a(entry.kind) || !std::ranges::all_of(entry.keys, agrees)) continue;
    for (const auto& [name, value] : entry.tunables) {
      const Entry*& rival = best.emplace(name, &entry).first->second;
      if (entry.keys.size() > rival->keys.size()) rival = &entry;
      if (entry.keys.size() == rival->keys.size() && rival->tunables.at(name) != value) {
        reject(where, "entries {} and {} of the profile match {} equally well, with {} = {} and {}",
               rival - entries_.data(), &entry - entries_.data(), draft->text(), name,
               text_of(rival->tunables.at(name)), text_of(value));
      }
    }
  }
  Fields tunables;
  for (const auto& [name, entry] : best) {
    const auto own = given.find(name);
    if (own == given.end() || own->second.index() == 0) tunables[name] = entry->tunables.at(name);
  }
  return tunables;
}

Operator Profile::make(const OperatorClass& kind, Fields given, Location where) const {
  for (const auto& [name, value] : tunables_for(kind, given, where)) given[name] = value;
  return Operator(kind, given, where);
}

}  // namespace ironsand
