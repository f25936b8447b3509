// What the tuner found, in words.

#include <algorithm>

#include "core/fail.hpp"
#include "ironsand/graph/tune.hpp"

namespace ironsand {
namespace {

std::string setting_text(const Fields& setting) {
  std::vector<std::string> words;
  for (const auto& [name, value] : setting) words.push_back(name + "=" + text_of(value));
  return fmt::to_string(fmt::join(words, " "));
}

std::string change_text(double before, double after) {
  if (after >= before) return fmt::format("{:.1f} us predicted", before / 1e3);
  return fmt::format("{:.1f} -> {:.1f} us predicted ({:+.1f}%)", before / 1e3, after / 1e3,
                     100 * (after / before - 1));
}

/// An operator's refusal starts with its whole text, which would set equal reasons apart.
std::string_view bare_reason(std::string_view refusal, const std::string& name) {
  const std::size_t colon = refusal.find(": ");
  if (refusal.starts_with(name + "(") && colon != std::string_view::npos) {
    refusal.remove_prefix(colon + 2);
  }
  return refusal.substr(0, refusal.find('\n'));
}

/// A line for each of the commonest reasons, and for any setting that computes wrongly or hangs.
std::string refusal_lines(const TunedStep& step) {
  constexpr std::size_t most_reasons = 4;
  std::map<std::string_view, std::int64_t> counts;
  const Trial* faulty = nullptr;
  for (const Trial& trial : step.trials) {
    if (trial.refusal.empty()) continue;
    ++counts[bare_reason(trial.refusal, step.kind.name())];
    const bool is_fault =
        trial.refusal.ends_with("[mismatch]") || trial.refusal.ends_with("[deadlock]");
    if (is_fault && faulty == nullptr) faulty = &trial;
  }
  std::vector<std::pair<std::string_view, std::int64_t>> reasons(counts.begin(), counts.end());
  std::ranges::stable_sort(reasons, std::greater(), [](const auto& each) { return each.second; });
  std::string text;
  std::int64_t others = step.skipped();
  for (std::size_t i = 0; i < std::min(reasons.size(), most_reasons); ++i) {
    text += fmt::format("  skipped {}: {}\n", reasons[i].second, reasons[i].first);
    others -= reasons[i].second;
  }
  if (others > 0) text += fmt::format("  skipped {} for other reasons\n", others);
  if (faulty != nullptr) {
    text +=
        fmt::format("  note: the operator accepts {}, and fails there: {}\n",
                    setting_text(faulty->tunables), bare_reason(faulty->refusal, step.kind.name()));
  }
  return text;
}

std::string member_lines(const std::vector<Profile::Entry>& members) {
  std::string text;
  for (const auto& [kind, keys, tunables] : members) {
    text += fmt::format("  {}{}{}\n", TunedStep{kind, keys}.name(), tunables.empty() ? "" : ": ",
                        setting_text(tunables));
  }
  return text;
}

}  // namespace

std::string TunedStep::name() const {
  const auto blank = kind.draft();
  std::string text = kind.name();
  for (const Field* field : blank->fields()) {
    const auto key = keys.find(field->name());
    if (key == keys.end() || key->second == field->value()) continue;
    text += fmt::format(" {}={}", key->first, text_of(key->second));
  }
  return text;
}

std::int64_t TunedStep::skipped() const {
  return std::ranges::count_if(trials, [](const Trial& trial) { return !trial.refusal.empty(); });
}

std::string TunedStep::summary() const {
  return fmt::format(
      "{}{}: {}; {} tried, {} skipped{}", name(),
      count > 1 ? fmt::format(" ({} steps)", count) : "",
      change_text(trials.at(0).predicted_nanoseconds, trials.at(best).predicted_nanoseconds),
      std::ssize(trials) - skipped(), skipped(), search.empty() ? "" : " (" + search + ")");
}

std::string TunedStep::ranking() const {
  std::vector<const Trial*> ranked;
  for (const Trial& trial : trials) {
    if (trial.refusal.empty()) ranked.push_back(&trial);
  }
  std::ranges::stable_sort(ranked, {}, &Trial::predicted_nanoseconds);
  std::string text = fmt::format("{:>12}  {:>10}  setting\n", "predicted us", "change");
  for (const Trial* trial : ranked) {
    const double change = trial->predicted_nanoseconds - trials[0].predicted_nanoseconds;
    text +=
        fmt::format("{:12.2f}  {:+10.2f}  {}{}\n", trial->predicted_nanoseconds / 1e3, change / 1e3,
                    setting_text(trial->tunables), trial == trials.data() ? "  (start)" : "");
  }
  return text + refusal_lines(*this);
}

std::string TuneProgress::text() const {
  return fmt::format("[{}/{}] {}", position, total, step.summary());
}

double Tuning::before() const {
  double total = -saved_before;
  for (const TunedStep& step : steps) total += step.trials.at(0).predicted_nanoseconds;
  return total;
}

double Tuning::after() const {
  double total = -saved_after;
  for (const TunedStep& step : steps) total += step.trials.at(step.best).predicted_nanoseconds;
  return total;
}

std::string Tuning::report() const {
  std::string text =
      fmt::format("tuned for {}: {}\n\n", device.name(), change_text(before(), after()));
  for (const TunedStep& step : steps) {
    text += step.summary() + "\n";
    if (step.best != 0) {
      text += fmt::format("  was: {}\n  now: {}\n", setting_text(step.trials[0].tunables),
                          setting_text(step.trials[step.best].tunables));
    }
    text += refusal_lines(step);
  }
  for (const Profile::FusionEntry& fusion : found.fusions()) {
    text += fmt::format("\n{}:\n{}", name_of(fusion.kind), member_lines(fusion.steps));
  }
  for (const Profile::PackingEntry& packing : found.packings()) {
    text += "\npacking:\n" + member_lines(packing.members);
  }
  if (saved_after != 0) {
    text += fmt::format("\nwith fusions and packings: {}\n",
                        change_text(after() + saved_after, after()));
  }
  return text + "\nTimes are predicted, not measured on an NPU.\n";
}

}  // namespace ironsand
