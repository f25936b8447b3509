#pragma once

// The tuner looks for the setting of an operator's tunables that is predicted to be fastest.
// A search chooses which settings to try, and keeps what each trial found.

#include <functional>
#include <vector>

#include "graph/tune/trial.hpp"

namespace ironsand::tuning {

/// Starts a trial, here or elsewhere, and returns what waits for it.
using Submit = std::function<std::function<Trial()>(const Use&, const Fields& setting)>;

/// Steps that get one setting between them.
struct Group {
  TunedStep step;
  /// Those that differ. The first has the most tunables open.
  std::vector<Use> uses = {};
  /// Some are in a fusion or a packing of the starting profile.
  bool is_fused = false;
};

struct SearchHooks {
  /// If it is empty, trials run on this thread.
  Submit submit;
  std::function<bool()> is_out_of_time;
  std::function<void()> after_trial;
};

/// A tunable, and its candidates. Numbers are in rising order.
struct Axis {
  std::string name;
  std::vector<FieldValue> values;
};

/// The open tunables that have more than one candidate.
std::vector<Axis> axes_of(const Use& use);
/// The values that `resolved` has for them.
Fields setting_of(const Operator& resolved, const std::vector<Axis>& axes);

/// Adds trials to the group's step, which has its first.
void search(Group& group, const std::vector<Axis>& axes, const TuneOptions& options,
            const SearchHooks& hooks);

// The public functions, with a place for trials to run.
Tuning tune_operator(const Operator& op, const ValueNames& pinned, const Values& values,
                     const TuneOptions& options, const Submit& submit);
Tuning tune_calls(const std::function<std::vector<TimedCall>(const Profile&)>& record,
                  const TuneOptions& options, const Submit& submit);

}  // namespace ironsand::tuning
