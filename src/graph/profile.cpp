#include "ironsand/graph/profile.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand {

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
