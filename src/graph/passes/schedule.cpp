// The passes in order, and the recording that they leave.

#include <algorithm>

#include "graph/passes/passes.hpp"

namespace ironsand::passes {

Plan start_plan(const Recording& recording, const Profile& profile, Context& context) {
  Plan plan{recording, profile, context};
  plan.places.reserve(recording.steps.size());
  for (const Step& step : recording.steps) {
    plan.places.emplace_back(Unit{step, {plan.places.size()}});
  }
  plan.packings.resize(recording.steps.size());
  return plan;
}

Schedule schedule(const Recording& recording, const Profile& profile, Context& context) {
  Plan plan = start_plan(recording, profile, context);
  tune_for_packings(plan);
  fold_steps(plan);
  fuse_steps(plan);
  code_weights(plan);
  pack_steps(plan);

  Schedule result{recording, {}};
  result.recording.steps.clear();
  for (const std::optional<Unit>& unit : plan.places) {
    if (!unit) continue;
    result.recording.steps.push_back(unit->step);
    result.plan.push_back(
        {unit->whole.value_or(unit->step.op), unit->steps, unit->fusion, unit->packing});
  }
  for (HostStep& step : result.recording.host_steps) {
    const auto earlier = std::span(plan.places).first(step.position);
    step.position = std::ranges::count_if(earlier, &std::optional<Unit>::has_value);
  }
  return result;
}

}  // namespace ironsand::passes
