#pragma once

// The one way in which a tool sees the calls of a program: bundles, reports, traces, watches and
// the debugger all use it. While no observer is registered, a call pays for one atomic read.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/core/tolerance.hpp"
#include "ironsand/design/program.hpp"
#include "ironsand/device/options.hpp"
#include "machine/listener.hpp"
#include "timing/finished_call.hpp"

namespace ironsand {

/// The graph or the operator that a call is made for.
struct CallLabel {
  std::string name;
  /// Differs between two that do different work.
  std::string text;
  std::optional<Tolerance> tolerance = {};
};

/// A tensor of a graph's step. Its memory is valid until the step ends.
struct StepOperand {
  Tensor tensor;
  bool is_read, is_written;
};

/// While it lives, the calls of this thread belong to one call of a graph or of an operator.
class CallScope {
 public:
  enum class Of { graph, op };

  /// The label is made only if someone is observing.
  template <class MakeLabel>
  CallScope(Of what, const MakeLabel& make_label) {
    if (is_anyone_observing()) open(what, make_label());
  }
  ~CallScope() {
    if (is_observed()) *place_ = outer_;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  static bool is_anyone_observing();
  bool is_observed() const { return place_ != nullptr; }
  /// For an observed graph: the calls that follow are this step's. It fills in `graph_call`.
  void enter_step(timing::StepLabel step, std::vector<StepOperand> operands);
  /// Comes when the step's results are in its operands, or when it has failed.
  void leave_step();

  const CallLabel& label() const { return *label_; }
  /// Of an observed graph: the step that is running.
  const std::optional<timing::StepLabel>& step() const { return step_; }
  const std::vector<StepOperand>& operands() const { return operands_; }
  /// No other scope has it.
  std::uint64_t serial() const { return serial_; }

  /// What each observer wants done when the running step is left.
  std::map<const void*, std::function<void()>> after_step;

 private:
  friend struct ObservedCall;
  void open(Of what, CallLabel label);

  std::optional<CallLabel> label_;
  std::uint64_t serial_ = 0;
  std::optional<timing::StepLabel> step_;
  std::vector<StepOperand> operands_;
  /// What the graph's last step ran.
  const Image* previous_ = nullptr;
  CallScope** place_ = nullptr;
  CallScope* outer_ = nullptr;
};

struct ObservedCall {
  /// Sets `timed`, with the step that this thread is in.
  void set_timed(timing::FinishedCall call);
  /// Notes what is about to run it, and returns the listener for the Machine, or null.
  machine::Listener* begin(std::shared_ptr<const Image> own_image, const Options& own_options);

  const Design& design;
  /// The design after lowering.
  const ir::Design& lowered;
  /// The same for the calls of one executable.
  const void* executable;
  /// It starts from the state of a load.
  bool is_fresh;
  /// Each has an entry for every parameter.
  std::span<const Tensor> tensors;
  std::span<const Scalar> numbers;
  /// The innermost scopes that it is made in, or null.
  CallScope* graph = nullptr;
  CallScope* op = nullptr;

  /// Set once it has run to its end, or into a deadlock.
  std::optional<timing::FinishedCall> timed = {};
  /// It was played from the replay cache.
  bool was_replayed = false;

  // What an observer may ask for before it runs the call.
  mutable std::vector<machine::Listener*> listeners = {};
  /// Unless it is 0, a sanitized copy of the design runs in its place. That copy starts from a
  /// load, and keeps its state for as long as calls give the same number.
  mutable std::uint64_t sanitized_for = 0;

  // What runs the call. These are set before any listener hears of it.
  std::shared_ptr<const Image> image = {};
  Options options = {};
  std::shared_ptr<machine::Listener> all_listeners = {};
};

/// Takes the place of each call, on the calling thread, and must `run` it once.
using CallObserver =
    std::function<void(const ObservedCall& call, const std::function<void()>& run)>;

/// Keeps an observer registered while it lives. A call that has begun still finishes with it.
class Observation {
 public:
  explicit Observation(CallObserver observer);
  ~Observation();
  Observation(const Observation&) = delete;
  Observation& operator=(const Observation&) = delete;

 private:
  std::shared_ptr<const CallObserver> observer_;
};

/// An observer for tools that need only the time: `hear` gets each call that has ended or
/// deadlocked. Several threads may call it at once, and it must not call a design.
CallObserver timing_observer(std::function<void(const timing::FinishedCall&)> hear);

/// Makes a call through every registered observer.
void run_observed(ObservedCall& call, const std::function<void()>& run);

}  // namespace ironsand
