// The pass that fuses runs of consecutive steps. The earliest run wins, and then the first entry.

#include "graph/passes/passes.hpp"

namespace ironsand::passes {

void fuse_steps(Plan& plan) {
  std::vector<const Profile::FusionEntry*> entries;
  for (const Profile::FusionEntry& entry : plan.profile.fusions()) {
    if (entry.kind != FusionKind::fold && plan.is_among(entry.versions)) entries.push_back(&entry);
  }
  for (std::size_t first = 0; first < plan.places.size(); ++first) {
    for (const Profile::FusionEntry* entry : entries) {
      if (!matches(entry->steps.front(), plan.recording.steps[first].op)) continue;
      const auto run = plan.dependences.run_at(entry->kind, first, entry->steps.size());
      if (run && apply_entry(plan, *entry, *run, first)) break;
    }
  }
}

}  // namespace ironsand::passes
