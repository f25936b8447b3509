#pragma once

// The graph passes turn a recording into the steps that a version runs. Each is one file of this
// folder, and `schedule.cpp` lists them in order.

#include <optional>
#include <string>
#include <vector>

#include "graph/passes/context.hpp"
#include "graph/passes/dependences.hpp"

namespace ironsand::passes {

/// What the passes work on.
struct Plan {
  const Recording& recording;
  const Profile& profile;
  Context& context;
  Dependences dependences{recording};
  /// What runs in the place of each of the recording's steps. A fusion takes the place of one of
  /// its steps, and leaves the others' empty.
  std::vector<std::optional<Unit>> places = {};
  /// For each of the recording's steps, the packing that names it.
  std::vector<const Profile::PackingEntry*> packings = {};
  /// False if only the choice of fusions is wanted, whether or not they fit the device.
  bool must_fit = true;
  /// Those that were made.
  std::vector<Fusion> fusions = {};

  /// Whether the step is in no fusion.
  bool is_alone(std::size_t step) const { return places[step] && !places[step]->fusion; }
  /// Whether an entry for these versions applies.
  bool is_among(const std::vector<InputTypes>& versions) const;
};

/// Finds the packing of each step, and gives the step the tunables that it has there.
void tune_for_packings(Plan& plan);
/// Makes the profile's folds.
void fold_steps(Plan& plan);
/// Makes its stream, staged, pack and merge fusions, of the steps that are still alone.
void fuse_steps(Plan& plan);
/// Gives each step that reads coded rows the coded form of its weight.
void code_weights(Plan& plan);
/// Gives the steps of each packing one configuration.
void pack_steps(Plan& plan);

struct Schedule {
  /// With the steps that run, all resolved.
  Recording recording;
  /// One for each of those.
  std::vector<PlannedStep> plan;
};

/// A plan in which every step is alone.
Plan start_plan(const Recording& recording, const Profile& profile, Context& context);
/// Runs the passes. Only the fusions and packings of `profile` count.
Schedule schedule(const Recording& recording, const Profile& profile, Context& context);

// What several passes, and the tuner, need.

/// Whether the entry's class and keys fit the operator.
bool matches(const Profile::Entry& entry, const Operator& op);
/// Those of `tunables` that the step leaves to a profile.
Fields open_among(const Fields& tunables, const Step& step);
/// `fusion`'s edges as an entry has them, counted among its steps.
std::vector<Edge> local_edges(const Fusion& fusion);
/// Whether the field is the flag that makes an operand coded.
bool codes_a_weight(const OperatorDefinition& definition, const Field& field);
/// The step, which is resolved, reading its weights in the form that its operator wants.
Step with_coded_weights(Step step, Context& context);

struct Fused {
  std::optional<Unit> unit;
  /// As in `Built`, if there is no unit.
  std::string refusal = {};
  bool is_too_large = false;
};

/// Joins `steps`, which are those of `fusion`, each with its own of `tunables`. If they cannot be
/// joined as they are, tunables that nobody has chosen are changed to suit the edges.
Fused fuse(const Fusion& fusion, const std::vector<Step>& steps,
           const std::vector<Fields>& tunables, Context& context, bool must_fit);
/// Puts the fusion at `place` if the entry names it and it can be made. Returns whether it did.
bool apply_entry(Plan& plan, const Profile::FusionEntry& entry, const Fusion& fusion,
                 std::size_t place);

}  // namespace ironsand::passes
