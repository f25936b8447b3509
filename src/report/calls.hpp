#pragma once

// A report or a trace is written when the program ends, from the calls that it made. This log keeps
// those calls, grouped by their design or graph.

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "timing/finished_call.hpp"

namespace ironsand::reporting {

/// One call of a design, or the calls that one call of a graph makes.
struct Run {
  std::vector<timing::FinishedCall> calls;

  bool is_graph() const { return calls.front().step.has_value(); }
  bool has_failed() const { return calls.back().deadlock.has_value(); }
};

/// A design, or a version of a graph.
struct Subject {
  std::string key;
  std::string name;
  std::int64_t runs = 0;
  std::shared_ptr<const Run> latest = {};
};

/// Its size is bounded, however long the program runs.
class CallLog {
 public:
  static constexpr std::size_t max_subjects = 100;
  static constexpr std::int64_t max_history_calls = 10'000;

  void add(const timing::FinishedCall& call);
  /// Takes the graph calls that are under way to have ended.
  void finish();

  /// Past the limit, the oldest one that has not failed makes room.
  std::vector<Subject> subjects;
  std::int64_t subjects_dropped = 0;
  /// The first runs, in order, and the first to fail.
  std::vector<std::shared_ptr<const Run>> history;
  std::int64_t runs_dropped = 0;

 private:
  void file(Run finished);

  std::deque<Run> open_;
  std::int64_t history_calls_ = 0;
  bool has_kept_failure_ = false;
};

/// A design's own name if it was given one, else that of the file that builds it.
std::string title_of(const ir::Design& design);

}  // namespace ironsand::reporting
