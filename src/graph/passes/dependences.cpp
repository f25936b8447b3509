#include "graph/passes/dependences.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace ironsand::passes {

Dependences::Dependences(const Recording& recording) : recording_(recording) {
  for (std::size_t index = 0; index < recording.steps.size(); ++index) {
    const Step& step = recording.steps[index];
    for (const Slot* slot : step.op.definition().slots()) {
      accesses_[step.slots[slot->position()].storage().get()].push_back({index, slot});
    }
  }
  for (const HostStep& step : recording.host_steps) {
    for (const Handle& read : step.reads) seen_by_host_.insert(read.storage().get());
  }
  for (const auto& [name, next] : recording.returned.carry) {
    if (const auto* handle = std::get_if<Handle>(&next)) {
      seen_by_host_.insert(handle->storage().get());
    }
  }
}

bool Dependences::conflict(std::size_t a, std::size_t b) const {
  const Step &first = recording_.steps[a], &second = recording_.steps[b];
  for (const Slot* one : first.op.definition().slots()) {
    for (const Slot* other : second.op.definition().slots()) {
      if ((one->is_written() || other->is_written()) &&
          first.slots[one->position()].storage() == second.slots[other->position()].storage()) {
        return true;
      }
    }
  }
  return false;
}

bool Dependences::has_host_step(std::size_t first, std::size_t last) const {
  return std::ranges::any_of(recording_.host_steps, [&](const HostStep& step) {
    return first < step.position && step.position <= last;
  });
}

std::vector<Edge> Dependences::edges_of(const Storage* storage) const {
  if (storage->role != Role::intermediate || seen_by_host_.contains(storage)) return {};
  const std::vector<Access>& all = accesses_.at(storage);
  std::vector<Edge> edges;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto [step, slot] = all[i];
    if (slot->use() != (i == 0 ? SlotUse::out : SlotUse::in) ||
        !recording_.steps[step].slots[slot->position()].is_whole() ||
        (i > 0 && all[i - 1].step == step)) {
      return {};
    }
    if (i > 0) edges.push_back({all[0].step, all[0].slot->name(), step, slot->name()});
  }
  return edges;
}

std::optional<std::vector<Edge>> Dependences::edges_among(
    const std::vector<std::size_t>& steps) const {
  const auto is_inside = [&](std::size_t step) { return std::ranges::count(steps, step) > 0; };
  std::vector<Edge> edges;
  std::set<const Storage*> seen;
  for (const std::size_t index : steps) {
    for (const Handle& handle : recording_.steps[index].slots) {
      const Storage* storage = handle.storage().get();
      if (handle.role() == Role::weight || !seen.insert(storage).second) continue;
      std::set<std::size_t> users;
      bool is_written = false;
      for (const auto& [step, slot] : accesses_.at(storage)) {
        if (!is_inside(step)) continue;
        users.insert(step);
        is_written |= slot->is_written();
      }
      if (users.size() < 2 || !is_written) continue;
      const std::vector<Edge> own = edges_of(storage);
      if (own.empty() || !std::ranges::all_of(own, is_inside, &Edge::consumer)) return std::nullopt;
      edges.insert(edges.end(), own.begin(), own.end());
    }
  }
  std::ranges::stable_sort(
      edges, {}, [](const Edge& edge) { return std::pair(edge.producer, edge.consumer); });
  return edges;
}

std::optional<Fusion> Dependences::run_at(FusionKind kind, std::size_t first,
                                          std::size_t count) const {
  if (first + count > recording_.steps.size() || has_host_step(first, first + count - 1)) {
    return std::nullopt;
  }
  Fusion run{kind, std::vector<std::size_t>(count)};
  std::iota(run.steps.begin(), run.steps.end(), first);
  if (kind == FusionKind::merge) return run;
  const std::optional<std::vector<Edge>> edges = edges_among(run.steps);
  if (!edges) return std::nullopt;
  run.edges = *edges;
  const auto is_on_edge = [&](std::size_t step) {
    return std::ranges::any_of(run.edges, [&](const Edge& edge) {
      return edge.producer == step || edge.consumer == step;
    });
  };
  const bool is_allowed =
      kind == FusionKind::pack ? run.edges.empty() : std::ranges::all_of(run.steps, is_on_edge);
  return is_allowed ? std::optional(run) : std::nullopt;
}

std::vector<Fusion> Dependences::folds_into(std::size_t producer) const {
  // A core has little room for code, and each further step saves less.
  constexpr std::size_t longest_chain = 4;
  std::vector<Fusion> folds = {{FusionKind::fold, {producer}}};
  for (std::size_t i = 0; i < folds.size() && folds[i].steps.size() < longest_chain; ++i) {
    const Fusion shorter = folds[i];
    const Step& last = recording_.steps[shorter.steps.back()];
    for (const Slot* slot : last.op.definition().slots()) {
      if (!slot->is_written()) continue;
      const std::vector<Edge> own = edges_of(last.slots[slot->position()].storage().get());
      if (own.size() != 1 || has_host_step(producer, own[0].consumer)) continue;
      Fusion longer = shorter;
      longer.steps.push_back(own[0].consumer);
      longer.edges.push_back(own[0]);
      if (edges_among(longer.steps) == longer.edges) folds.push_back(std::move(longer));
    }
  }
  folds.erase(folds.begin());
  return folds;
}

}  // namespace ironsand::passes
