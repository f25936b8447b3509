#pragma once

// A finished call as the report and the traces see it. It holds the call's record, from which its
// time, its timeline and its bottleneck are worked out when they are asked for.

#include <cstdint>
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
  /// The part of a model that it belongs to, going by the names of weights. It may be empty.
  std::string layer = {};
};

/// A call that has ended. It is small, holds no tensor, and may be kept for as long as is wanted.
/// Nothing is simulated until it is asked for.
struct FinishedCall {
  double nanoseconds() const;
  /// Each of these simulates the call, at some tens of nanoseconds an event.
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

}  // namespace ironsand::timing
