#pragma once

// The search for fusions and packings compares whole calls, which it adds up from their steps. The
// timer runs each different step once, and checks a fusion's bits against its steps run apart.

#include <array>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/passes/passes.hpp"
#include "ironsand/graph/tune.hpp"
#include "timing/entry.hpp"

namespace ironsand::tuning {

/// The predicted nanoseconds of a step, after each `timing::Entry`.
struct StepTime {
  double after(timing::Entry entry) const { return times.at(static_cast<std::size_t>(entry)); }

  std::array<double, 3> times = {};
};

/// What comes before the `index`th planned step of a call.
timing::Entry entry_before(const std::vector<PlannedStep>& plan, std::size_t index);

/// Its calls have all their values, defaults too. Weights are the real ones, and any other operand
/// that a call does not give is made up.
class StepTimer {
 public:
  /// The step is resolved.
  StepTime time_of(const Step& step, const TimedCall& call);
  /// The same, but throws if it draws a warning, or writes other bits than `apart` do in turn.
  /// Running those takes long, so they are not run for a time that `is_wanted` turns down.
  StepTime checked_time(const Step& step, const std::vector<Step>& apart, const TimedCall& call,
                        const std::function<bool(const StepTime&)>& is_wanted = {});
  /// Of the whole call, times its weight.
  double time_of(const passes::Schedule& schedule, const TimedCall& call);

 private:
  using Memory = std::map<const Storage*, Tensor>;

  StepTime run(const Step& step, const TimedCall& call, Memory& memory, bool is_strict) const;
  /// Null unless it has been run with the same values.
  const StepTime* find(const Step& step, const std::string& key) const;

  SharedTiles tiles_;
  std::unordered_multimap<std::string, std::pair<Operator, StepTime>> times_;
};

}  // namespace ironsand::tuning
