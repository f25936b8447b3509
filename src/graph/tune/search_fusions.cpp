// The search for fusions of every kind: each different run of steps is built at a few widths.

#include <algorithm>
#include <map>

#include "core/fail.hpp"
#include "graph/refusal.hpp"
#include "graph/tune/trial.hpp"
#include "graph/tune/version_search.hpp"

namespace ironsand::tuning {
namespace {

/// Longer runs seldom fit, and a packing saves their reconfigurations as well.
constexpr std::size_t longest_run = 4;

/// The runs of steps that one entry would name.
struct Candidate {
  Profile::FusionEntry entry;
  /// The first of them.
  const TimedCall* call;
  Fusion fusion;
  /// How often they run, and how long they take in all while they are apart.
  double runs = 0, first_runs = 0, apart = 0;
  double gain = 0;
};

std::string candidate_name(const Profile::FusionEntry& entry) {
  std::vector<std::string> names;
  names.reserve(entry.steps.size());
  for (const Profile::Entry& step : entry.steps) names.push_back(step.kind.name());
  return fmt::format("the {} of {}", ironsand::name_of(entry.kind), fmt::join(names, " + "));
}

std::vector<Fusion> runs_from(const passes::Dependences& dependences, FusionKind kind,
                              std::size_t first) {
  if (kind == FusionKind::fold) return dependences.folds_into(first);
  std::vector<Fusion> runs;
  for (std::size_t count = 2; count <= longest_run; ++count) {
    if (const auto run = dependences.run_at(kind, first, count)) runs.push_back(*run);
  }
  return runs;
}

void add_candidates(std::vector<Candidate>& candidates, const VersionSearch& search,
                    const TimedCall& call, const std::vector<FusionKind>& kinds,
                    const Profile& found) {
  const Recording& recording = call.recording;
  const passes::Schedule schedule = search.schedule(call, found);
  // For each step that is still on its own, its time and the position of its kind of entry.
  std::map<std::size_t, double> times;
  std::vector<Profile::Entry> shapes;
  std::map<std::size_t, std::size_t> shape_of;
  for (std::size_t i = 0; i < schedule.plan.size(); ++i) {
    const PlannedStep& planned = schedule.plan[i];
    if (planned.fusion || planned.packing || search.is_taken(call, planned)) continue;
    const std::size_t step = planned.steps.front();
    times[step] = search.timer.time_of(schedule.recording.steps[i], call)
                      .after(entry_before(schedule.plan, i));
    const Profile::Entry shape = entry_for(recording.steps[step].op);
    shape_of[step] = std::ranges::find(shapes, shape) - shapes.begin();
    if (shape_of[step] == shapes.size()) shapes.push_back(shape);
  }

  const passes::Dependences dependences(recording);
  std::map<std::string, std::size_t> positions;
  for (const auto& [first, first_time] : times) {
    for (const FusionKind kind : kinds) {
      for (const Fusion& run : runs_from(dependences, kind, first)) {
        if (!std::ranges::all_of(run.steps, [&](std::size_t own) { return times.contains(own); })) {
          continue;
        }
        const std::vector<Edge> edges = passes::local_edges(run);
        std::string key(ironsand::name_of(kind));
        for (const std::size_t step : run.steps) key += fmt::format(" {}", shape_of[step]);
        for (const Edge& edge : edges) {
          key += fmt::format(" {}{}{}{}", edge.producer, edge.output, edge.consumer, edge.input);
        }
        const auto [position, is_new] = positions.try_emplace(key);
        if (is_new) {
          Profile::FusionEntry entry{kind, {}, edges, {recording.input_types()}};
          for (const std::size_t step : run.steps) entry.steps.push_back(shapes[shape_of[step]]);
          position->second =
              std::ranges::find(candidates, entry, &Candidate::entry) - candidates.begin();
          if (position->second == candidates.size()) candidates.push_back({entry, &call, run});
        }
        Candidate& candidate = candidates[position->second];
        (first == 0 ? candidate.first_runs : candidate.runs) += call.weight;
        for (const std::size_t step : run.steps) candidate.apart += call.weight * times[step];
      }
    }
  }
}

/// Tunables for each step, with at most `most` streams into it where it can do with so few. The
/// consumers of a stream are left to follow their producers.
std::vector<Fields> narrowed(VersionSearch& search, const Fusion& fusion,
                             const std::vector<Step>& steps, int most) {
  const std::vector<Edge> edges = passes::local_edges(fusion);
  std::vector<Fields> tunables(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (fusion.kind != FusionKind::staged && std::ranges::count(edges, i, &Edge::consumer) > 0) {
      for (const char* name : {"tile_size", "num_aie_columns", "num_channels"}) {
        if (steps[i].open_tunables.contains(name)) tunables[i][name] = {};
      }
      continue;
    }
    if (most == 0) continue;
    const auto& widths = search.widths_of(steps[i]);
    const auto widest = std::ranges::max_element(widths, {}, [&](const auto& width) {
      const fusion::Footprint& taken = width.second;
      return std::pair(taken.inputs <= most ? taken.cores : -taken.inputs, -taken.inputs);
    });
    if (widest != widths.end()) tunables[i] = widest->first;
  }
  return tunables;
}

/// Sets the candidate's gain, and the tunables that give it.
void try_widths(VersionSearch& search, Candidate& candidate) {
  const TimedCall& call = *candidate.call;
  std::vector<Step> steps;
  steps.reserve(candidate.fusion.steps.size());
  for (const std::size_t index : candidate.fusion.steps) {
    steps.push_back(call.recording.steps[index]);
  }
  const auto gain_with = [&](const StepTime& time) {
    return candidate.apart - candidate.runs * time.after(timing::Entry::reconfiguration) -
           candidate.first_runs * time.after(timing::Entry::dispatch);
  };
  const auto is_best = [&](const StepTime& time) { return gain_with(time) > candidate.gain; };
  std::vector<Operator> tried;
  // 0 leaves the steps as wide as they are. A fold always does, so that a packing can choose.
  for (const int most : {0, 8, 4, 2, 1}) {
    const bool is_fold = candidate.fusion.kind == FusionKind::fold;
    if ((is_fold && most > 0) || search.is_out_of_time()) return;
    const passes::Fused made =
        passes::fuse(candidate.fusion, steps, narrowed(search, candidate.fusion, steps, most),
                     search.context, true);
    if (!made.unit || std::ranges::count(tried, made.unit->step.op) > 0) continue;
    const passes::Unit& unit = *made.unit;
    tried.push_back(unit.step.op);
    refusal_of([&] {
      const double gain = gain_with(search.timer.checked_time(
          unit.step, search.steps_apart(call, unit.steps), call, is_best));
      if (gain <= candidate.gain) return;
      candidate.gain = gain;
      for (std::size_t i = 0; i < steps.size() && !is_fold; ++i) {
        candidate.entry.steps[i].tunables = open_setting(unit.members[i], steps[i]);
      }
    });
  }
}

}  // namespace

void search_fusions(VersionSearch& search, const std::vector<FusionKind>& kinds, Profile& found) {
  if (kinds.empty() || search.is_out_of_time()) return;
  std::vector<Candidate> candidates;
  for (const TimedCall& call : search.calls) add_candidates(candidates, search, call, kinds, found);
  // A budget goes to the slowest first.
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::apart);
  for (Candidate& candidate : candidates) {
    search.tell("trying " + candidate_name(candidate.entry));
    try_widths(search, candidate);
  }

  std::ranges::stable_sort(candidates, std::greater(), &Candidate::gain);
  search.context.warnings.clear();
  double least = search.time_with(found);
  const std::vector<Diagnostic> known = search.context.warnings;
  for (const Candidate& candidate : candidates) {
    if (candidate.gain <= 0) break;
    const Profile::FusionEntry& entry = candidate.entry;
    Profile more = found;
    more.add_fusion(entry.kind, entry.steps, entry.edges, entry.versions, search.options.where);
    search.context.warnings = known;
    const double time = search.time_with(more);
    // An entry may also reach a run that it cannot fuse, such as one with another bound.
    if (time >= least * (1 - least_gain) || search.context.warnings.size() > known.size()) continue;
    least = time;
    found = more;
  }
}

}  // namespace ironsand::tuning
