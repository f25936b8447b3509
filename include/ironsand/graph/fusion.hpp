#pragma once

/// @file
/// Fusions, in which several steps of a graph run as one design. A profile says which steps are
/// fused, and the results are the same bit for bit.
///
///     Profile profile;
///     profile.add_fusion(FusionKind::stream, {{"GEMV"}, {"SiLU"}}, {{0, "C", 1, "x"}});
///     graph.profile = profile;

#include <cstddef>
#include <optional>
#include <vector>

#include "ironsand/graph/profile.hpp"
#include "ironsand/graph/recording.hpp"

namespace ironsand {

/// Some steps of one recording, and the way in which they could run as one design.
struct Fusion {
  /// How the steps' designs are joined.
  FusionKind kind;
  /// Their positions among the recording's steps, in rising order.
  std::vector<std::size_t> steps;
  /// The intermediates that stay on the chip, sorted by producer and then by consumer. They name
  /// steps by their positions in the recording.
  std::vector<Edge> edges = {};

  /// Two are equal if they join the same steps in the same way.
  bool operator==(const Fusion&) const = default;
};

/// Returns the fusions of these kinds that the steps allow, sorted by first step and then by
/// length. One may still need narrower tunables to fit the device, which by default is the current
/// one.
std::vector<Fusion> fusion_candidates(const Recording& recording,
                                      const std::vector<FusionKind>& kinds = {FusionKind::stream,
                                                                              FusionKind::staged},
                                      const std::optional<Device>& device = {});

/// Returns the fusions and folds that `profile` names in this recording, and whose edges can be
/// made. No step is in two of them.
std::vector<Fusion> fusions_of(const Recording& recording, const Profile& profile,
                               const std::optional<Device>& device = {});

/// What a compiled graph runs in one go, which is either one step of its recording or a fusion of
/// several.
struct PlannedStep {
  /// The resolved operator. Its `design()` is what runs, so it can be exported.
  Operator op;
  /// The positions, among the recording's steps, of those that it stands for.
  std::vector<std::size_t> steps;
  /// How those steps are joined, or nothing if there is only one.
  std::optional<FusionKind> fusion = {};
  /// The number of its packing, if it is in one. Planned steps with the same number share one
  /// configuration of the array.
  std::optional<std::size_t> packing = {};
};

}  // namespace ironsand
