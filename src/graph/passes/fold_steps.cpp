// The pass that folds elementwise steps into their producer. Other steps may lie between them.

#include <algorithm>

#include "graph/passes/passes.hpp"

namespace ironsand::passes {
namespace {

/// Whether each step of the fold can move to `place`, past all else that now runs on its way there.
bool can_meet_at(const Plan& plan, const Fusion& fold, std::size_t place) {
  return std::ranges::all_of(fold.steps, [&](std::size_t step) {
    const auto blocks = [&](std::size_t other) {
      return std::ranges::count(fold.steps, other) == 0 && plan.dependences.conflict(step, other);
    };
    for (std::size_t at = std::min(step, place); at < std::max(step, place); ++at) {
      if (plan.places[at] && std::ranges::any_of(plan.places[at]->steps, blocks)) return false;
    }
    return true;
  });
}

}  // namespace

void fold_steps(Plan& plan) {
  for (const Profile::FusionEntry& entry : plan.profile.fusions()) {
    if (entry.kind != FusionKind::fold || !plan.is_among(entry.versions)) continue;
    for (std::size_t producer = 0; producer < plan.places.size(); ++producer) {
      if (!matches(entry.steps[0], plan.recording.steps[producer].op)) continue;
      for (const Fusion& fold : plan.dependences.folds_into(producer)) {
        // It runs at the producer's place, unless another input is not ready by then.
        const auto place = std::ranges::find_if(
            fold.steps, [&](std::size_t own) { return can_meet_at(plan, fold, own); });
        if (place != fold.steps.end()) apply_entry(plan, entry, fold, *place);
      }
    }
  }
}

}  // namespace ironsand::passes
