#include "graph/tune/version_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/refusal.hpp"

namespace ironsand::tuning {

Profile::Entry entry_for(const Operator& op, Fields tunables) {
  Profile::Entry entry{op.kind(), {}, std::move(tunables)};
  for (const Field* field : op.definition().fields()) {
    if (field->is_tunable() || !field->options().settable) continue;
    const auto* real = std::get_if<double>(&field->value());
    if (std::holds_alternative<AccessPattern>(field->value())) continue;
    if (real == nullptr || std::isfinite(*real)) entry.keys[field->name()] = field->value();
  }
  return entry;
}

std::string name_of(const Profile::Entry& entry) {
  return TunedStep{entry.kind, entry.keys}.name();
}

Fields open_setting(const Operator& op, const Step& step) {
  Fields setting;
  for (const std::string& name : step.open_tunables) {
    if (const FieldValue& value = op.field(name); value.index() != 0) setting[name] = value;
  }
  return setting;
}

passes::Schedule VersionSearch::schedule(const TimedCall& call, const Profile& found) const {
  Profile all = call.recording.profile;
  return passes::schedule(call.recording, all.add_fusions_of(found), context);
}

double VersionSearch::time_with(const Profile& found) const {
  double total = 0;
  const std::string refusal = refusal_of([&] {
    for (const TimedCall& call : calls) total += timer.time_of(schedule(call, found), call);
  });
  return refusal.empty() ? total : std::numeric_limits<double>::infinity();
}

bool VersionSearch::is_taken(const TimedCall& call, const PlannedStep& planned) const {
  return std::ranges::any_of(planned.steps, [&](std::size_t index) {
    const Operator& op = call.recording.steps[index].op;
    const auto is_held = [&](const OperatorClass& kind) { return op.kind().is_a(kind); };
    const auto names_it = [&](const Profile::PackingEntry& entry) {
      return std::ranges::any_of(
          entry.members, [&](const Profile::Entry& member) { return passes::matches(member, op); });
    };
    return std::ranges::any_of(options.hold, is_held) ||
           (planned.packing && std::ranges::any_of(call.recording.profile.packings(), names_it));
  });
}

std::vector<Step> VersionSearch::steps_apart(const TimedCall& call,
                                             const std::vector<std::size_t>& steps) const {
  std::vector<Step> apart;
  apart.reserve(steps.size());
  for (const std::size_t index : steps) {
    apart.push_back(passes::with_coded_weights(call.recording.steps[index], context));
  }
  return apart;
}

const std::vector<std::pair<Fields, fusion::Footprint>>& VersionSearch::widths_of(
    const Step& step) {
  std::string key = step.op.text();
  for (const ValueNames* names : {&step.open_tunables, &step.op.varying()}) {
    for (const std::string& name : *names) key += " " + name;
  }
  const auto [known, is_new] = widths_.try_emplace(key);
  std::vector<std::pair<Fields, fusion::Footprint>>& widths = known->second;
  if (!is_new) return widths;
  const auto add = [&](const Fields& setting) {
    refusal_of([&] {
      const Operator op = context.retuned(step, setting).op;
      const fusion::Footprint taken = fusion::footprint_of(context.member_for(op).design.ir());
      const auto is_same = [&](const auto& width) { return width.second == taken; };
      if (std::ranges::none_of(widths, is_same)) widths.emplace_back(open_setting(op, step), taken);
    });
  };
  add({});

  // A small integer may count columns or cores, and a flag may add a stream. The operator chooses
  // the other tunables to suit them.
  const OperatorDefinition& definition = step.op.definition();
  Fields unset;
  std::vector<std::string> counts, flags;
  for (const Field* field : definition.fields()) {
    if (!step.open_tunables.contains(field->name()) || definition.candidates(*field).empty() ||
        passes::codes_a_weight(definition, *field)) {
      continue;
    }
    unset[field->name()] = {};
    const auto* number = std::get_if<std::int64_t>(&field->value());
    if (number != nullptr && *number <= context.device.columns()) counts.push_back(field->name());
    if (std::holds_alternative<bool>(field->value())) flags.push_back(field->name());
  }
  for (const std::string& name : counts) {
    for (const FieldValue& value : definition.candidates(*definition.find_field(name))) {
      const auto* number = std::get_if<std::int64_t>(&value);
      if (number == nullptr || *number > context.device.columns()) continue;
      Fields setting = unset;
      setting[name] = value;
      add(setting);
      for (const std::string& flag : flags) {
        for (const bool is_raised : {false, true}) {
          Fields flagged = setting;
          flagged[flag] = is_raised;
          add(flagged);
        }
      }
    }
  }
  return widths;
}

void VersionSearch::tell(const std::string& activity) const {
  if (options.activity) options.activity(activity);
}

Profile search_version(VersionSearch& search) {
  std::vector<FusionKind> kinds = search.options.fusions;
  std::vector<Profile> starts(1);
  if (std::erase(kinds, FusionKind::fold) > 0) {
    Profile folds;
    search_fusions(search, {FusionKind::fold}, folds);
    if (!folds.fusions().empty()) starts.push_back(folds);
  }

  // Each of these competes with the others for steps and for streams, so all orders get a turn.
  Profile best;
  double least = search.time_with(best);
  for (const bool packs : {true, false}) {
    for (Profile found : starts) {
      if (packs && !search.options.packings) continue;
      if (packs) search_packings(search, found);
      search_fusions(search, kinds, found);
      if (const double time = search.time_with(found); time < least) {
        least = time;
        best = found;
      }
    }
  }
  return best;
}

}  // namespace ironsand::tuning
