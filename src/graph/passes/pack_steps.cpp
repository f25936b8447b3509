// The two passes of packing. The first comes before the fusions, and the second after them.

#include <algorithm>

#include "core/fail.hpp"
#include "graph/passes/passes.hpp"
#include "graph/refusal.hpp"

namespace ironsand::passes {
namespace {

void refuse_packing(Plan& plan, const Profile::PackingEntry& entry, const std::string& problem,
                    std::string_view instead) {
  if (!entry.is_from_file) reject(entry.where, "{}", problem);
  plan.context.warn(entry.where, fmt::format("{}; {}", problem, instead));
}

/// Those that apply, the ones with the most members in this recording first. A profile that serves
/// two models can name a shape that both have in a packing for each.
std::vector<const Profile::PackingEntry*> packings_by_size(const Plan& plan) {
  std::vector<std::pair<std::ptrdiff_t, const Profile::PackingEntry*>> sized;
  for (const Profile::PackingEntry& entry : plan.profile.packings()) {
    if (!plan.is_among(entry.versions)) continue;
    const auto is_present = [&](const Profile::Entry& member) {
      return std::ranges::any_of(plan.recording.steps,
                                 [&](const Step& step) { return matches(member, step.op); });
    };
    sized.emplace_back(std::ranges::count_if(entry.members, is_present), &entry);
  }
  std::ranges::stable_sort(sized, std::greater(), [](const auto& each) { return each.first; });
  std::vector<const Profile::PackingEntry*> entries;
  entries.reserve(sized.size());
  for (const auto& [size, entry] : sized) entries.push_back(entry);
  return entries;
}

/// Puts each operator with the latest group that has room for it, so that neighbours stay together.
std::vector<std::vector<Operator>> groups_that_fit(const std::vector<Operator>& ops,
                                                   Context& context) {
  std::vector<std::vector<Operator>> groups;
  for (const Operator& op : ops) {
    const auto has_room = [&](std::vector<Operator> group) {
      group.push_back(op);
      return context.packed(group).refusal.empty();
    };
    const auto found = std::find_if(groups.rbegin(), groups.rend(), has_room);
    (found != groups.rend() ? *found : groups.emplace_back()).push_back(op);
  }
  return groups;
}

}  // namespace

void tune_for_packings(Plan& plan) {
  for (const Profile::PackingEntry* entry : packings_by_size(plan)) {
    for (std::size_t index = 0; index < plan.places.size(); ++index) {
      Step& step = plan.places[index]->step;
      const auto member = std::ranges::find_if(
          entry->members, [&](const Profile::Entry& own) { return matches(own, step.op); });
      if (member == entry->members.end() || plan.packings[index] != nullptr) continue;
      const std::string refusal = refusal_of(
          [&] { step = plan.context.retuned(step, open_among(member->tunables, step)); });
      plan.packings[index] = entry;
      if (!refusal.empty()) {
        refuse_packing(plan, *entry, "a member of this packing refuses its tunables: " + refusal,
                       "it keeps its own");
      }
    }
  }
}

void pack_steps(Plan& plan) {
  std::size_t configurations = 0;
  for (const Profile::PackingEntry& entry : plan.profile.packings()) {
    // A fold goes where its producer would. Any other fusion is a configuration of its own.
    std::vector<Unit*> units;
    std::vector<Operator> ops;
    for (std::optional<Unit>& unit : plan.places) {
      if (!unit || plan.packings[unit->steps.front()] != &entry ||
          unit->fusion.value_or(FusionKind::fold) != FusionKind::fold) {
        continue;
      }
      units.push_back(&*unit);
      if (std::ranges::count(ops, unit->step.op) == 0) ops.push_back(unit->step.op);
    }
    if (ops.size() < 2) continue;

    std::vector<std::vector<Operator>> groups = {ops};
    if (const std::string refusal = plan.context.packed(ops).refusal; !refusal.empty()) {
      if (entry.is_from_file) groups = groups_that_fit(ops, plan.context);
      refuse_packing(plan, entry,
                     fmt::format("the {} designs of this packing cannot be one configuration: {}",
                                 ops.size(), refusal),
                     fmt::format("they run as {}", groups.size()));
    }
    for (const std::vector<Operator>& group : groups) {
      if (group.size() < 2) continue;
      const Built built = plan.context.packed(group);
      for (Unit* unit : units) {
        const auto member = std::ranges::find(group, unit->step.op);
        if (member == group.end()) continue;
        unit->whole = built.wholes[member - group.begin()];
        unit->step.op = built.ops[member - group.begin()];
        unit->packing = configurations;
      }
      ++configurations;
    }
  }
}

}  // namespace ironsand::passes
