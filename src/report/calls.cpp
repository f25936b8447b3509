#include "report/calls.hpp"

#include <algorithm>
#include <filesystem>

#include "core/fail.hpp"

namespace ironsand::reporting {
namespace {

/// A graph call that an error cut short never reaches its last step.
constexpr std::size_t max_open_runs = 16;

/// A design is known by its image, which its subject keeps alive, and a graph by its steps.
std::string key_of(const Run& run) {
  std::string key = run.has_failed() ? "failed " : "";
  if (!run.is_graph()) return key + fmt::format("{}", fmt::ptr(run.calls.front().image.get()));
  key += run.calls.front().step->graph + run.calls.front().image->design.device.name();
  int index = ir::none;
  for (const timing::FinishedCall& call : run.calls) {
    if (std::exchange(index, call.step->index) != call.step->index) key += call.step->text;
  }
  return key;
}

}  // namespace

std::string title_of(const ir::Design& design) {
  if (design.name != "main" && !design.name.empty()) return design.name;
  return design.where.known() ? std::filesystem::path(design.where.file).stem().string() : "design";
}

void CallLog::add(const timing::FinishedCall& call) {
  const auto is_own = [&](const Run& run) {
    return call.step && run.calls.front().step->graph_call == call.step->graph_call;
  };
  // A last step may make several calls, so a run has ended only when another's call arrives.
  for (auto run = open_.begin(); run != open_.end();) {
    const timing::StepLabel& last = *run->calls.back().step;
    const bool has_ended = last.index + 1 == last.count || run->has_failed();
    if (!is_own(*run) && (has_ended || open_.size() > max_open_runs)) {
      file(std::move(*run));
      run = open_.erase(run);
    } else {
      ++run;
    }
  }
  if (!call.step) return file({{call}});
  const auto own = std::ranges::find_if(open_, is_own);
  (own != open_.end() ? *own : open_.emplace_back()).calls.push_back(call);
}

void CallLog::finish() {
  for (Run& run : open_) file(std::move(run));
  open_.clear();
}

void CallLog::file(Run finished) {
  const auto run = std::make_shared<const Run>(std::move(finished));
  const bool is_first_failure = run->has_failed() && !std::exchange(has_kept_failure_, true);
  if (history_calls_ < max_history_calls || is_first_failure) {
    history.push_back(run);
    history_calls_ += std::ssize(run->calls);
  } else {
    ++runs_dropped;
  }

  std::string key = key_of(*run);
  auto subject = std::ranges::find(subjects, key, &Subject::key);
  if (subject == subjects.end()) {
    if (subjects.size() == max_subjects) {
      subjects.erase(std::ranges::min_element(
          subjects, {}, [](const Subject& other) { return other.latest->has_failed(); }));
      ++subjects_dropped;
    }
    const timing::FinishedCall& first = run->calls.front();
    const std::string title = first.step ? first.step->graph : title_of(first.image->design);
    std::string name = title;
    for (int number = 2; std::ranges::count(subjects, name, &Subject::name) > 0; ++number)
      name = fmt::format("{} ({})", title, number);
    subject = subjects.insert(subjects.end(), {std::move(key), std::move(name)});
  }
  ++subject->runs;
  subject->latest = run;
}

}  // namespace ironsand::reporting
