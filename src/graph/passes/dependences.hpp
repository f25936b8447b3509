#pragma once

// Steps can be fused only if that changes nothing that another step sees. This table says which
// steps depend on which, and which intermediates could stay on the chip.

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ironsand/graph/fusion.hpp"

namespace ironsand::passes {

class Dependences {
 public:
  explicit Dependences(const Recording& recording);

  /// Whether one of the steps writes a tensor that the other reads or writes.
  bool conflict(std::size_t a, std::size_t b) const;
  /// Whether a host step runs after `first` and before `last`.
  bool has_host_step(std::size_t first, std::size_t last) const;

  /// The `count` steps from `first` as a fusion of that kind, if their tensors allow one.
  std::optional<Fusion> run_at(FusionKind kind, std::size_t first, std::size_t count) const;
  /// The folds that start with this step, the shortest first. In each, every step feeds the next.
  std::vector<Fusion> folds_into(std::size_t producer) const;

 private:
  struct Access {
    std::size_t step;
    const Slot* slot;
  };

  /// The edges that would carry a tensor, if it is an intermediate that one step writes whole and
  /// that later ones only read, each once and whole. Otherwise there are none.
  std::vector<Edge> edges_of(const Storage* storage) const;
  /// The edges between these steps, unless something else joins two of them or leaves the group.
  std::optional<std::vector<Edge>> edges_among(const std::vector<std::size_t>& steps) const;

  const Recording& recording_;
  /// In the order of the steps.
  std::unordered_map<const Storage*, std::vector<Access>> accesses_;
  std::unordered_set<const Storage*> seen_by_host_;
};

}  // namespace ironsand::passes
