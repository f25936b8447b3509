// Which settings of one group of steps are tried, and in which order.

#include "graph/tune/search.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/fail.hpp"

namespace ironsand::tuning {
namespace {

constexpr double most_combinations = 1e6;
/// Most combinations do not fit, but hardly ever more than this many for each that does.
constexpr double combinations_per_setting = 100;
/// A tunable moves no further in a direction where a setting takes this many times the best's time.
/// That spares the host the smallest tiles, which are the slowest to run here too.
constexpr double hopeless_ratio = 1.5;

class Search {
 public:
  Search(Group& group, const std::vector<Axis>& axes, const SearchHooks& hooks)
      : step_(group.step), uses_(group.uses), axes_(axes), hooks_(hooks), runners_(uses_.size()) {
    places_[key_of(step_.trials[0].tunables)] = 0;
  }

  bool was_cut_short() const { return was_cut_short_; }

  /// Tries every combination, unless more than `limit` fit.
  bool try_all(std::int64_t limit) {
    std::vector<Fields> fitting;
    std::vector<Trial> refused;
    std::vector<std::size_t> digits(axes_.size());
    for (std::size_t carry = 0; carry < axes_.size() && !should_stop();) {
      Fields setting;
      for (std::size_t i = 0; i < axes_.size(); ++i) {
        setting[axes_[i].name] = axes_[i].values[digits[i]];
      }
      if (std::string refusal = refusal_at(setting); !refusal.empty()) {
        refused.push_back({.tunables = std::move(setting), .refusal = std::move(refusal)});
      } else {
        fitting.push_back(std::move(setting));
        if (std::ssize(fitting) > limit) return false;
      }
      for (carry = 0; carry < axes_.size() && ++digits[carry] == axes_[carry].values.size();) {
        digits[carry++] = 0;
      }
    }
    for (Trial& trial : refused) note(std::move(trial));
    run(fitting);
    return true;
  }

  /// Moves one tunable at a time, until none gains. At first the operator chooses the others, since
  /// more columns, say, are no use while one tile holds all the work. Then they stay at their best.
  void descend() {
    Fields unset;
    for (const Axis& axis : axes_) unset[axis.name] = {};
    if (const std::optional<Fields> own = filled(unset)) {
      for (const Axis& axis : axes_) walk_both_ways(unset, axis, own->at(axis.name));
    }
    std::size_t before = 0;
    do {
      before = step_.best;
      for (const Axis& axis : axes_) {
        const Fields centre = best().tunables;
        walk_both_ways(centre, axis, centre.at(axis.name));
      }
    } while (step_.best != before && !was_cut_short_);
  }

 private:
  const Trial& best() const { return step_.trials[step_.best]; }
  bool should_stop() { return was_cut_short_ = was_cut_short_ || hooks_.is_out_of_time(); }

  static std::string key_of(const Fields& setting) {
    std::string key;
    for (const auto& [name, value] : setting) key += text_of(value) + '\n';
    return key;
  }

  std::string refusal_at(const Fields& setting) const {
    return refusal_of([&] {
      for (const Use& use : uses_) use.at(setting);
    });
  }

  void note(Trial trial) {
    if (!places_.emplace(key_of(trial.tunables), step_.trials.size()).second) return;
    const double to_beat = best().predicted_nanoseconds * (step_.best == 0 ? 1 - least_gain : 1);
    if (trial.predicted_nanoseconds < to_beat) step_.best = step_.trials.size();
    step_.trials.push_back(std::move(trial));
  }

  std::function<Trial()> submit(std::size_t use, const Fields& setting) {
    if (hooks_.submit) return hooks_.submit(uses_[use], setting);
    return [this, use, &setting] {
      std::optional<TrialRunner>& runner = runners_[use];
      return (runner ? *runner : runner.emplace(uses_[use])).run(setting);
    };
  }

  /// Results are taken in the order of `settings`, wherever and whenever they were computed.
  void run(std::vector<Fields> settings) {
    std::erase_if(settings, [&](const Fields& each) { return places_.contains(key_of(each)); });
    std::vector<std::vector<std::function<Trial()>>> waits(uses_.size());
    for (std::size_t use = 0; use < uses_.size() && !should_stop(); ++use) {
      for (const Fields& setting : settings) waits[use].push_back(submit(use, setting));
    }
    for (std::size_t i = 0; i < settings.size() && !should_stop(); ++i) {
      Trial total{settings[i], 0};
      for (std::size_t use = 0; use < uses_.size() && total.refusal.empty(); ++use) {
        const Trial part = waits[use][i]();
        total.predicted_nanoseconds += part.predicted_nanoseconds;
        total.refusal = part.refusal;
      }
      note(std::move(total));
      hooks_.after_trial();
    }
  }

  /// With the operator's choices for what is not given, if that fits.
  std::optional<Fields> filled(const Fields& loose) const {
    Fields setting;
    const auto fill = [&] { setting = setting_of(uses_[0].at(loose), axes_); };
    if (!refusal_of(fill).empty() || !refusal_at(setting).empty()) return std::nullopt;
    return setting;
  }

  /// `moved` if it fits, else with one tunable other than `name` chosen again.
  std::optional<Fields> made_to_fit(const Fields& moved, const std::string& name) {
    if (auto setting = filled(moved)) return setting;
    const auto is_unset = [](const auto& tunable) { return tunable.second.index() == 0; };
    if (std::ranges::any_of(moved, is_unset)) return std::nullopt;
    note({.tunables = moved, .refusal = refusal_at(moved)});
    for (const Axis& other : axes_) {
      if (other.name == name) continue;
      Fields loose = moved;
      loose[other.name] = {};
      if (auto setting = filled(loose)) return setting;
    }
    return std::nullopt;
  }

  void walk_both_ways(const Fields& centre, const Axis& axis, const FieldValue& from) {
    const auto above = std::ranges::find_if(axis.values, [&](const FieldValue& value) {
      const auto* number = std::get_if<std::int64_t>(&value);
      const auto* start = std::get_if<std::int64_t>(&from);
      return number == nullptr || start == nullptr || *number >= *start;
    });
    walk(centre, axis.name, {above, axis.values.end()});
    walk(centre, axis.name, {std::make_reverse_iterator(above), axis.values.rend()});
  }

  void walk(const Fields& centre, const std::string& name, const std::vector<FieldValue>& values) {
    for (const FieldValue& value : values) {
      Fields moved = centre;
      moved[name] = value;
      const std::optional<Fields> setting = made_to_fit(moved, name);
      if (!setting) continue;
      run({*setting});
      if (was_cut_short_) return;
      const double time = step_.trials[places_.at(key_of(*setting))].predicted_nanoseconds;
      const bool is_hopeless =
          std::isfinite(time) && time > hopeless_ratio * best().predicted_nanoseconds;
      if (is_hopeless && std::holds_alternative<std::int64_t>(value)) return;
    }
  }

  TunedStep& step_;
  const std::vector<Use>& uses_;
  const std::vector<Axis>& axes_;
  const SearchHooks& hooks_;
  std::vector<std::optional<TrialRunner>> runners_;
  /// Of each setting, among the step's trials.
  std::map<std::string, std::size_t> places_;
  bool was_cut_short_ = false;
};

}  // namespace

std::vector<Axis> axes_of(const Use& use) {
  // Candidates surround the operator's own choice, so that tuning again searches the same ones.
  const Operator start = use.at({});
  Operator plain = start;
  Fields unset;
  for (const std::string& name : use.open) unset[name] = {};
  refusal_of([&] { plain = use.at(unset); });

  std::vector<Axis> axes;
  for (const Field* field : plain.definition().fields()) {
    if (!use.open.contains(field->name())) continue;
    std::vector<FieldValue> named = plain.definition().candidates(*field);
    if (named.empty()) continue;
    named.push_back(start.field(field->name()));
    Axis axis{field->name(), {}};
    for (const FieldValue& value : named) {
      if (std::ranges::count(axis.values, value) == 0) axis.values.push_back(value);
    }
    const auto is_integer = [](const FieldValue& value) {
      return std::holds_alternative<std::int64_t>(value);
    };
    if (std::ranges::all_of(axis.values, is_integer)) {
      std::ranges::sort(axis.values, {},
                        [](const FieldValue& value) { return std::get<std::int64_t>(value); });
    }
    if (axis.values.size() > 1) axes.push_back(std::move(axis));
  }
  return axes;
}

Fields setting_of(const Operator& resolved, const std::vector<Axis>& axes) {
  Fields setting;
  for (const Axis& axis : axes) setting[axis.name] = resolved.field(axis.name);
  return setting;
}

void search(Group& group, const std::vector<Axis>& axes, const TuneOptions& options,
            const SearchHooks& hooks) {
  double combinations = 1;
  for (const Axis& axis : axes) combinations *= static_cast<double>(axis.values.size());
  const bool may_be_few =
      combinations <= combinations_per_setting * static_cast<double>(options.exhaustive_up_to);
  if (may_be_few && combinations > most_combinations) {
    reject(options.where, "{} has {} combinations of tunables, and the limit is {}; give some",
           group.step.name(), combinations, most_combinations);
  }
  Search state(group, axes, hooks);
  const bool has_tried_all = may_be_few && state.try_all(options.exhaustive_up_to);
  if (!has_tried_all) state.descend();
  group.step.search = state.was_cut_short() ? "out of time"
                      : has_tried_all       ? "every setting"
                                            : "one tunable at a time";
}

}  // namespace ironsand::tuning
