#pragma once

// Once the tunables are chosen, the tuner looks for folds, packings and fusions, for one version of
// a graph at a time. It keeps an entry only if whole calls are predicted to be faster with it.

#include <functional>
#include <string>
#include <vector>

#include "graph/fusion/side_by_side.hpp"
#include "graph/tune/step_timer.hpp"

namespace ironsand::tuning {

/// The calls of one version, and what the searches share.
class VersionSearch {
 public:
  /// The calls' steps are resolved, and their values are complete.
  VersionSearch(std::vector<TimedCall> timed, const TuneOptions& chosen, passes::Context& shared,
                StepTimer& own_timer, std::function<bool()> out_of_time)
      : calls(std::move(timed)),
        options(chosen),
        context(shared),
        timer(own_timer),
        is_out_of_time(std::move(out_of_time)) {}

  /// With the fusions and packings that the call has, and then those of `found`.
  passes::Schedule schedule(const TimedCall& call, const Profile& found) const;
  /// Of all calls. Infinite if something of `found` cannot be built.
  double time_with(const Profile& found) const;
  /// Whether the step's class is held, or a fusion or packing that was there before names it.
  bool is_taken(const TimedCall& call, const PlannedStep& planned) const;
  /// The call's steps at these positions, as they run apart.
  std::vector<Step> steps_apart(const TimedCall& call, const std::vector<std::size_t>& steps) const;
  /// Settings of the step's open tunables that each take another share of the device.
  const std::vector<std::pair<Fields, fusion::Footprint>>& widths_of(const Step& step);
  void tell(const std::string& activity) const;

  const std::vector<TimedCall> calls;
  const TuneOptions& options;
  passes::Context& context;
  StepTimer& timer;
  const std::function<bool()> is_out_of_time;

 private:
  std::map<std::string, std::vector<std::pair<Fields, fusion::Footprint>>> widths_;
};

/// An entry that names all params of `op` that a file can hold.
Profile::Entry entry_for(const Operator& op, Fields tunables = {});
/// "GEMV M=256 K=64".
std::string name_of(const Profile::Entry& entry);
/// The values that `op` has for the tunables which the step leaves open.
Fields open_setting(const Operator& op, const Step& step);

/// Each adds to `found`, for the steps that it does not name yet.
void search_fusions(VersionSearch& search, const std::vector<FusionKind>& kinds, Profile& found);
void search_packings(VersionSearch& search, Profile& found);

/// The best that those give in any order that is worth trying.
Profile search_version(VersionSearch& search);

}  // namespace ironsand::tuning
