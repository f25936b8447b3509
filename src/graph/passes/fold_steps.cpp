// The pass that folds an elementwise step into its producer. Other steps may lie between the two.

#include <algorithm>

#include "graph/passes/passes.hpp"

namespace ironsand::passes {
namespace {

/// Whether `step` can change places with all that now runs between the two steps of the fold.
bool can_cross(const Plan& plan, const Fusion& fold, std::size_t step) {
  const auto conflicts = [&](std::size_t other) { return plan.dependences.conflict(step, other); };
  for (std::size_t place = fold.steps[0] + 1; place < fold.steps[1]; ++place) {
    const std::optional<Unit>& unit = plan.places[place];
    if (unit && std::ranges::any_of(unit->steps, conflicts)) return false;
  }
  return true;
}

}  // namespace

void fold_steps(Plan& plan) {
  for (const Profile::FusionEntry& entry : plan.profile.fusions()) {
    if (entry.kind != FusionKind::fold || !plan.is_among(entry.versions)) continue;
    for (std::size_t producer = 0; producer < plan.places.size(); ++producer) {
      if (!matches(entry.steps[0], plan.recording.steps[producer].op)) continue;
      for (const Fusion& fold : plan.dependences.folds_into(producer)) {
        const std::size_t consumer = fold.steps[1];
        // It runs at the producer's place, unless the consumer's other input is not ready by then.
        if (can_cross(plan, fold, consumer)) {
          apply_entry(plan, entry, fold, producer);
        } else if (can_cross(plan, fold, producer)) {
          apply_entry(plan, entry, fold, consumer);
        }
      }
    }
  }
}

}  // namespace ironsand::passes
