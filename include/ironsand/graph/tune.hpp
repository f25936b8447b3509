#pragma once

/// @file
/// The tuner, which searches for the tunables, fusions and packings that are predicted to be
/// fastest. It measures nothing on hardware.
///
///     const Tuning tuning = tune(graph, {{"x", array_of<bf16>(2048)}});
///     tuning.profile.save("npu2.json");

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/graph/graph.hpp"

namespace ironsand {

/// One combination of tunables that the search tried, and how it did.
struct Trial {
  /// The value of each tunable that is being searched.
  Fields tunables;
  /// The time summed over the steps that it is for. It is infinite if the trial was skipped.
  double predicted_nanoseconds = std::numeric_limits<double>::infinity();
  /// Why it was skipped, such as that it does not fit, fails or gives other results. It is empty if
  /// the trial ran.
  std::string refusal = {};
};

/// The search for all the steps that have the same operator and params. They are tuned together,
/// and one entry of a profile stands for them.
struct TunedStep {
  /// The class of the steps' operator.
  OperatorClass kind;
  /// The steps' params, as the profile's entry gives them.
  Fields keys;
  /// How many steps of the recorded calls are of this sort.
  std::int64_t count = 0;
  /// Every combination that was tried, in order. The first is the one that the steps started with.
  std::vector<Trial> trials = {};
  /// The position in `trials` of the fastest, or of the first among equals. It stays 0 unless
  /// another trial gains more than 0.1%.
  std::size_t best = 0;
  /// Says in words how far the search went, such as "every setting" or "held".
  std::string search = {};

  /// Returns the operator with the params that differ from their defaults, such as "GEMV M=256
  /// K=64".
  std::string name() const;
  /// Returns how many of the trials were refused.
  std::int64_t skipped() const;
  /// Returns one line that says how many trials ran and what they gained.
  std::string summary() const;
  /// Returns a table with a line for each trial that ran, fastest first, and then the reasons for
  /// which others were skipped.
  std::string ranking() const;
};

/// What `tune` found. Give its `profile` to the graph, or save it.
struct Tuning {
  /// The NPU that the times were predicted for.
  Device device;
  /// The starting profile, together with an entry for each of `steps` that became faster, and with
  /// everything in `found`.
  Profile profile;
  /// The search for each sort of step, in the order of their first use.
  std::vector<TunedStep> steps;
  /// A profile of only the fusions and packings that the search added.
  Profile found = {};
  /// The predicted nanoseconds that the starting profile's fusions and packings saved.
  double saved_before = 0;
  /// The predicted nanoseconds that all the fusions and packings save once tuned.
  double saved_after = 0;

  /// Returns the predicted nanoseconds of all the calls with the starting profile.
  double before() const;
  /// Returns the predicted nanoseconds of all the calls with the tuned profile.
  double after() const;
  /// Writes the improved entries and the new fusions and packings into another profile, and keeps
  /// the rest of it.
  void merge_into(Profile& other, Location where = {}) const;
  /// Returns text for people that says what was tried, skipped and changed.
  std::string report() const;
};

/// How far the search for tunables has come, as `TuneOptions::progress` hears it.
struct TuneProgress {
  /// The sort of step that is being searched, with its trials so far.
  const TunedStep& step;
  /// Its place among the searches, counted from 1.
  std::size_t position;
  /// How many searches there are in all.
  std::size_t total;
  /// True when the search for this step has ended.
  bool is_finished;

  /// Returns a line to print, which is the count, such as "[2/5]", and the step's summary.
  std::string text() const;
};

/// What `tune` searches, where it starts, and when it stops.
struct TuneOptions {
  /// The NPU to tune for. By default it is the current device.
  std::optional<Device> device = {};
  /// The profile to start from. By default it is the graph's own, or else an empty one.
  std::optional<Profile> start = {};
  /// The classes of operator whose steps keep their tunables.
  std::vector<OperatorClass> hold = {};
  /// If a step has at most this many combinations of tunables, all are tried. With more, one
  /// tunable is changed at a time.
  std::int64_t exhaustive_up_to = 32;
  /// After this much of the host's time, the search stops and keeps what it has. Without a budget,
  /// the result is the same on every run and machine.
  double budget_seconds = std::numeric_limits<double>::infinity();
  /// Called after each trial that ran, and at the end of each step's search. It may throw to end
  /// the tuning.
  std::function<void(const TuneProgress&)> progress = {};
  /// The line that errors point at, which by default is where these options are made.
  Location where = {};

  /// If false, steps keep their tunables, except inside a fusion or a packing.
  bool tunables = true;
  /// The kinds of fusion to look for.
  std::vector<FusionKind> fusions = {FusionKind::fold, FusionKind::stream, FusionKind::staged,
                                     FusionKind::pack, FusionKind::merge};
  /// Whether to look for steps that can share one configuration of the array.
  bool packings = true;
  /// Also tries reading weights as coded rows. The host must then keep a second copy of each, and
  /// decode it.
  bool coded_weights = false;
  /// Skips tunables that change any bit of a result, even within the tolerance. Fusions and
  /// packings may never change one.
  bool same_bits = false;
  /// Called with a description of what the search for fusions and packings is about to try. It may
  /// throw to end the tuning.
  std::function<void(const std::string&)> activity = {};
};

/// Searches for the fastest values of the tunables that `op` was not given, for a call with these
/// per-call values.
Tuning tune(const Operator& op, const Values& values = {}, const TuneOptions& options = {});
/// Tunes a graph for one call, with these input types and per-call values. It searches the tunables
/// that the steps leave to the profile, and then fusions and packings. The graph itself is not
/// changed.
Tuning tune(Graph& graph, const InputTypes& types, const Values& values = {},
            const TuneOptions& options = {});

/// One of the calls whose total time the tuner lowers.
struct TimedCall {
  /// The steps that the call runs, from `Graph::record`.
  Recording recording;
  /// The per-call values that it is timed with.
  Values values = {};
  /// How often it is made, compared with the other calls. It must be positive.
  double weight = 1;
  /// What an input, a weight or a state holds, by name. Give it where a step's time depends on the
  /// data.
  std::map<std::string, Tensor> contents = {};
};

/// Tunes one profile for several calls. `record` must record all of them under the profile that it
/// is given, and is called more than once.
Tuning tune(const std::function<std::vector<TimedCall>(const Profile&)>& record,
            const TuneOptions& options = {});

}  // namespace ironsand
