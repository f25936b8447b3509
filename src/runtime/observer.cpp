#include "runtime/observer.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

namespace ironsand {
namespace {

using Observers = std::vector<std::shared_ptr<const CallObserver>>;

struct Registry {
  std::mutex mutex;
  Observers observers;
};

Registry& observer_registry() {
  static auto& registry = *new Registry;  // An observation may outlive static destructors.
  return registry;
}

std::atomic<int> observer_count = 0;
std::atomic<std::uint64_t> scopes_opened = 0;

CallScope*& innermost_scope(CallScope::Of what) {
  thread_local std::array<CallScope*, 2> scopes = {};
  return scopes[static_cast<int>(what)];
}

void run_through(std::span<const Observers::value_type> observers, const ObservedCall& call,
                 const std::function<void()>& run) {
  if (observers.empty()) return run();
  (*observers.front())(call, [&] { run_through(observers.subspan(1), call, run); });
}

}  // namespace

bool CallScope::is_anyone_observing() { return observer_count.load(std::memory_order_relaxed) > 0; }

void CallScope::open(Of what, CallLabel label) {
  label_ = std::move(label);
  serial_ = ++scopes_opened;
  place_ = &innermost_scope(what);
  outer_ = std::exchange(*place_, this);
}

void CallScope::enter_step(timing::StepLabel step) {
  step.graph_call = serial_;
  step_ = std::move(step);
}

void ObservedCall::set_timed(timing::FinishedCall call) {
  if (graph != nullptr) {
    call.step = graph->step_;
    call.entry =
        timing::entry_after(std::exchange(graph->previous_, call.image.get()), *call.image);
  }
  timed = std::move(call);
}

Observation::Observation(CallObserver observer)
    : observer_(std::make_shared<const CallObserver>(std::move(observer))) {
  const std::lock_guard guard(observer_registry().mutex);
  observer_registry().observers.push_back(observer_);
  ++observer_count;
}

Observation::~Observation() {
  const std::lock_guard guard(observer_registry().mutex);
  std::erase(observer_registry().observers, observer_);
  --observer_count;
}

CallObserver timing_observer(std::function<void(const timing::FinishedCall&)> hear) {
  return [hear = std::move(hear)](const ObservedCall& call, const std::function<void()>& run) {
    try {
      run();
    } catch (const Error&) {
      if (call.timed) hear(*call.timed);
      throw;
    }
    hear(*call.timed);
  };
}

void run_observed(ObservedCall& call, const std::function<void()>& run) {
  call.graph = innermost_scope(CallScope::Of::graph);
  call.op = innermost_scope(CallScope::Of::op);
  std::unique_lock guard(observer_registry().mutex);
  const Observers observers = observer_registry().observers;
  guard.unlock();
  run_through(observers, call, run);
}

}  // namespace ironsand
