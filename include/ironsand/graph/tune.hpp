#pragma once

// The search for the tunables, fusions and packings that are predicted to be fastest.
//
//     const Tuning tuning = tune(graph, {{"x", array_of<bf16>(2048)}});
//     tuning.profile.save("npu2.json");

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/graph/graph.hpp"

namespace ironsand {

/// One setting of the tunables that are searched.
struct Trial {
  Fields tunables;
  /// Summed over the steps that it is for. Infinite if it was skipped.
  double predicted_nanoseconds = std::numeric_limits<double>::infinity();
  /// Why it was skipped: it does not fit, or fails, or gives other results. Else empty.
  std::string refusal = {};
};

/// The steps that one entry of a profile stands for. They are tuned together, once.
struct TunedStep {
  OperatorClass kind;
  /// Their params, as the entry has them.
  Fields keys;
  std::int64_t count = 0;
  /// In the order in which they were tried. The first is the setting that they started at.
  std::vector<Trial> trials = {};
  /// The fastest trial, and of equals the first. It is the start, unless another gains over 0.1%.
  std::size_t best = 0;
  /// How far the search went, such as "every setting" or "held".
  std::string search = {};

  /// "GEMV M=256 K=64".
  std::string name() const;
  std::int64_t skipped() const;
  /// A line that says what was tried and gained.
  std::string summary() const;
  /// A line for each setting that ran, the fastest first, and then a count for those skipped.
  std::string ranking() const;
};

struct Tuning {
  Device device;
  /// The starting profile, with an entry set for each of `steps` that became faster, and with
  /// `found`.
  Profile profile;
  /// In the order of first use.
  std::vector<TunedStep> steps;
  /// Only the fusions and packings that the search added.
  Profile found = {};
  /// The predicted nanoseconds that all fusions and packings save, at the start and when tuned.
  double saved_before = 0, saved_after = 0;

  /// The predicted nanoseconds of all calls, as they started and as they are tuned.
  double before() const;
  double after() const;
  /// Sets the same entries, fusions and packings in another profile.
  void merge_into(Profile& other, Location where = {}) const;
  /// What was tried, skipped and changed.
  std::string report() const;
};

struct TuneProgress {
  /// With its trials so far.
  const TunedStep& step;
  /// It is the `position`th of `total` to be searched, counted from 1.
  std::size_t position;
  std::size_t total;
  bool is_finished;

  /// "[2/5] " and the step's summary.
  std::string text() const;
};

struct TuneOptions {
  /// By default, the current one.
  std::optional<Device> device = {};
  /// The profile to start from. By default, the graph's own, else an empty one.
  std::optional<Profile> start = {};
  /// Steps of these classes stay as they are.
  std::vector<OperatorClass> hold = {};
  /// With at most this many settings, all are tried. With more, one tunable moves at a time.
  std::int64_t exhaustive_up_to = 32;
  /// After this much of the host's time, the search keeps what it has. Without it, the result is
  /// the same on every run and machine.
  double budget_seconds = std::numeric_limits<double>::infinity();
  /// Called after each setting that ran, and at the end of each search. It may throw.
  std::function<void(const TuneProgress&)> progress = {};
  Location where = {};

  /// False leaves the tunables of steps as they are, except inside a fusion or a packing.
  bool tunables = true;
  /// The kinds of fusion to look for.
  std::vector<FusionKind> fusions = {FusionKind::fold, FusionKind::stream, FusionKind::staged,
                                     FusionKind::pack, FusionKind::merge};
  bool packings = true;
  /// Also tries coded weights, which the host must keep a copy of and decode.
  bool coded_weights = false;
  /// Skips a setting of the tunables that changes any bit. Fusions and packings never may.
  bool same_bits = false;
  /// Hears what the search for fusions and packings is about to try. It may throw.
  std::function<void(const std::string&)> activity = {};
};

/// Searches the tunables that `op` was not given.
Tuning tune(const Operator& op, const Values& values = {}, const TuneOptions& options = {});
/// Searches the tunables that the graph's steps leave to its profile, and then fusions and
/// packings, for one call. The graph stays as it was.
Tuning tune(Graph& graph, const InputTypes& types, const Values& values = {},
            const TuneOptions& options = {});

/// A call whose time counts.
struct TimedCall {
  Recording recording;
  Values values = {};
  /// How often it is made, beside the other calls.
  double weight = 1;
  /// What an input, a weight or a state holds, by name, where a step's time depends on that.
  std::map<std::string, Tensor> contents = {};
};

/// Tunes one profile for several calls, which `record` records under the profile that it is given.
Tuning tune(const std::function<std::vector<TimedCall>(const Profile&)>& record,
            const TuneOptions& options = {});

}  // namespace ironsand
