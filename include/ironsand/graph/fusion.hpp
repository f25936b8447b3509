#pragma once

// Steps that run as one design. A profile names them, and the results keep their bits.
//
//     Profile profile;
//     profile.add_fusion(FusionKind::stream, {{"GEMV"}, {"SiLU"}}, {{0, "C", 1, "x"}});
//     graph.profile = profile;

#include <cstddef>
#include <optional>
#include <vector>

#include "ironsand/graph/profile.hpp"
#include "ironsand/graph/recording.hpp"

namespace ironsand {

/// Some steps of one recording, and how they could run as one design.
struct Fusion {
  FusionKind kind;
  /// Positions among the recording's steps, in rising order. The edges count the same way.
  std::vector<std::size_t> steps;
  /// By producer, then consumer.
  std::vector<Edge> edges = {};

  bool operator==(const Fusion&) const = default;
};

/// The fusions of these kinds that the steps allow, by first step and then by length. One may still
/// need narrower tunables to fit the device, which by default is the current one.
std::vector<Fusion> fusion_candidates(const Recording& recording,
                                      const std::vector<FusionKind>& kinds = {FusionKind::stream,
                                                                              FusionKind::staged},
                                      const std::optional<Device>& device = {});

/// The fusions and folds that `profile` names, and whose edges can be made. No step is in two.
std::vector<Fusion> fusions_of(const Recording& recording, const Profile& profile,
                               const std::optional<Device>& device = {});

/// What a version runs in one go: a step of its recording, or a fusion of several.
struct PlannedStep {
  /// Resolved. Its `design()` is what runs, so it can be exported.
  Operator op;
  /// Positions among the recording's steps.
  std::vector<std::size_t> steps;
  std::optional<FusionKind> fusion = {};
  /// Planned steps with the same number share one configuration.
  std::optional<std::size_t> packing = {};
};

}  // namespace ironsand
