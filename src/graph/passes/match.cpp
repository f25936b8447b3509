// Which steps an entry of a profile names.

#include <algorithm>

#include "core/fail.hpp"
#include "graph/passes/passes.hpp"

namespace ironsand::passes {

bool Plan::is_among(const std::vector<InputTypes>& versions) const {
  return versions.empty() || std::ranges::count(versions, recording.input_types()) > 0;
}

bool matches(const Profile::Entry& entry, const Operator& op) {
  const auto agrees = [&](const auto& key) {
    // IRON marks a step that has had another folded into it. Here the fold's own entry says that.
    if (key.first == "uses_extra") return true;
    const Field* field = op.definition().find_field(key.first);
    if (field == nullptr) return false;
    // A dimension that is left out is one of length 1.
    return field->value() == key.second ||
           (!field->has_value() && key.second == FieldValue(std::int64_t{1}));
  };
  return op.kind().is_a(entry.kind) && std::ranges::all_of(entry.keys, agrees);
}

Fields open_among(const Fields& tunables, const Step& step) {
  Fields open = tunables;
  std::erase_if(open, [&](const auto& own) { return !step.open_tunables.contains(own.first); });
  return open;
}

std::vector<Edge> local_edges(const Fusion& fusion) {
  std::vector<Edge> edges = fusion.edges;
  for (Edge& edge : edges) {
    edge.producer = std::ranges::find(fusion.steps, edge.producer) - fusion.steps.begin();
    edge.consumer = std::ranges::find(fusion.steps, edge.consumer) - fusion.steps.begin();
  }
  return edges;
}

bool apply_entry(Plan& plan, const Profile::FusionEntry& entry, const Fusion& fusion,
                 std::size_t place) {
  if (fusion.steps.size() != entry.steps.size() ||
      !std::ranges::is_permutation(local_edges(fusion), entry.edges))
    return false;
  std::vector<Step> steps;
  std::vector<Fields> tunables;
  std::vector<std::string> names;
  for (const std::size_t index : fusion.steps) {
    const Profile::Entry& wanted = entry.steps[steps.size()];
    if (!plan.is_alone(index) || !matches(wanted, plan.places[index]->step.op)) return false;
    steps.push_back(plan.places[index]->step);
    tunables.push_back(open_among(wanted.tunables, steps.back()));
    names.push_back(steps.back().op.name());
  }
  Fused made = fuse(fusion, steps, tunables, plan.context, plan.must_fit);
  if (!made.unit) {
    const std::string problem = fmt::format("the {} of {} cannot be built: {}", name_of(entry.kind),
                                            fmt::join(names, " + "), made.refusal);
    if (made.is_too_large && !entry.is_from_file) {
      throw Error({Kind::invalid, entry.where, problem, {{steps[0].where, "its first step"}}});
    }
    plan.context.warn(entry.where, problem + "; its steps run apart");
    return false;
  }
  for (const std::size_t index : fusion.steps) plan.places[index].reset();
  plan.places[place] = std::move(made.unit);
  plan.fusions.push_back(fusion);
  return true;
}

}  // namespace ironsand::passes
