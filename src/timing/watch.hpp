#pragma once

// How a tool hears of every call, to draw it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "compile/image.hpp"
#include "ironsand/core/diagnostic.hpp"
#include "machine/check/wait_chain.hpp"
#include "timing/breakdown.hpp"
#include "timing/entry.hpp"
#include "timing/timeline.hpp"

namespace ironsand::timing {

class RecordedCall;

/// The step of a graph that a call belongs to. An operator may make several calls in one step.
struct StepLabel {
  std::string graph;
  /// The same for the steps of one call of a graph, and for no others.
  std::uint64_t graph_call = 0;
  int index = 0, count = 0;
  /// The operator, as `Operator::text` gives it.
  std::string text;
  Location where = Location::unknown();
};

/// A call that has ended. It is small, holds no tensor, and may be kept for as long as is wanted.
/// Nothing is simulated until it is asked for.
struct WatchedCall {
  double nanoseconds() const;
  /// Each of these replays the call, at some tens of nanoseconds an event.
  Timeline timeline(std::int64_t max_spans = Timeline::default_max_spans) const;
  Breakdown breakdown() const;

  std::shared_ptr<const Image> image;
  /// Successive calls of one executable that did the same share one record.
  std::shared_ptr<const RecordedCall> record;
  Entry entry = Entry::dispatch;
  std::optional<StepLabel> step = {};
  /// Set if the call ended in a deadlock.
  std::optional<Diagnostic> deadlock = {};
  machine::WaitChain waits = {};
};

/// While one exists, kernels' marks are recorded, and `hear` is called after each call of any
/// executable, on the calling thread and one at a time. It must not call a design or make a watch.
class CallWatch {
 public:
  explicit CallWatch(std::function<void(const WatchedCall&)> hear);
  ~CallWatch();
  CallWatch(const CallWatch&) = delete;
  CallWatch& operator=(const CallWatch&) = delete;

  static bool is_any_active();
  static void tell_all(WatchedCall call);

 private:
  std::function<void(const WatchedCall&)> hear_;
};

/// While one exists, the thread's calls are steps of one call of a graph.
class StepScope {
 public:
  StepScope() {
    if (CallWatch::is_any_active()) open();
  }
  ~StepScope() {
    if (is_watched()) close();
  }
  StepScope(const StepScope&) = delete;
  StepScope& operator=(const StepScope&) = delete;

  /// Unless it is, its steps need no labels.
  bool is_watched() const { return label_.has_value(); }
  /// Fills in `graph_call`.
  void enter(StepLabel label);

  /// Gives a call of this thread its step and its entry.
  static void place(WatchedCall& call);

 private:
  void open();
  void close();

  std::optional<StepLabel> label_;
  StepScope* outer_ = nullptr;
  const Image* previous_ = nullptr;
};

}  // namespace ironsand::timing
