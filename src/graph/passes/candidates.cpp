// The fusions that a recording allows, and those of them that a profile names.

#include <algorithm>

#include "graph/passes/passes.hpp"

namespace ironsand {
namespace {

/// A merge saves the same for each further step, and fits less and less often.
constexpr std::size_t longest_merge = 4;

bool can_be_wired(const Recording& recording, const Fusion& fusion, passes::Context& context) {
  std::vector<Step> steps;
  steps.reserve(fusion.steps.size());
  for (const std::size_t index : fusion.steps) steps.push_back(recording.steps[index]);
  // No narrower tunables would give a fold's core another stream, so a fold must fit as it is.
  const bool must_fit = fusion.kind == FusionKind::fold;
  return passes::fuse(fusion, steps, std::vector<Fields>(steps.size()), context, must_fit)
      .unit.has_value();
}

}  // namespace

std::vector<Fusion> fusion_candidates(const Recording& recording,
                                      const std::vector<FusionKind>& kinds,
                                      const std::optional<Device>& device) {
  using enum FusionKind;
  passes::Context context(device.value_or(current_device()));
  const passes::Dependences dependences(recording);
  // Each step of a fusion takes a core or a stream.
  const std::size_t longest = std::size_t{Device::cores_per_column} * context.device.columns();
  const auto is_wanted = [&](FusionKind kind) { return std::ranges::count(kinds, kind) > 0; };
  std::vector<Fusion> found;
  for (std::size_t first = 0; first < recording.steps.size(); ++first) {
    for (const Fusion& own : dependences.folds_into(first)) {
      if (is_wanted(fold) && can_be_wired(recording, own, context)) found.push_back(own);
    }
    for (std::size_t count = 2; count <= longest; ++count) {
      if (is_wanted(stream) || is_wanted(staged)) {
        std::optional<Fusion> run = dependences.run_at(stream, first, count);
        if (run && !can_be_wired(recording, *run, context)) run->kind = staged;
        if (run && is_wanted(run->kind) && can_be_wired(recording, *run, context)) {
          found.push_back(*run);
        }
      }
      for (const FusionKind kind : {pack, merge}) {
        if (!is_wanted(kind) || (kind == merge && count > longest_merge)) continue;
        const std::optional<Fusion> run = dependences.run_at(kind, first, count);
        if (run && can_be_wired(recording, *run, context)) found.push_back(*run);
      }
    }
  }
  return found;
}

std::vector<Fusion> fusions_of(const Recording& recording, const Profile& profile,
                               const std::optional<Device>& device) {
  passes::Context context(device.value_or(current_device()));
  passes::Plan plan = passes::start_plan(recording, profile, context);
  plan.must_fit = false;
  passes::tune_for_packings(plan);
  passes::fold_steps(plan);
  passes::fuse_steps(plan);
  std::ranges::sort(plan.fusions, {}, &Fusion::steps);
  return plan.fusions;
}

}  // namespace ironsand
