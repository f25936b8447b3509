#include "runtime/observer.hpp"

#include <algorithm>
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

/// Passes on what it hears to several listeners, in order.
class AllListeners final : public machine::Listener {
 public:
  explicit AllListeners(std::vector<machine::Listener*> all) : all_(std::move(all)) {}

  void begin_call(machine::TileArray& array) override { tell(&Listener::begin_call, array); }
  bool wants_steps() const override { return std::ranges::any_of(all_, &Listener::wants_steps); }
  void before_instruction(int core, const Instruction& instruction) override {
    tell(&Listener::before_instruction, core, instruction);
  }
  void before_write(int core, const Location& where, const std::byte* address,
                    std::int64_t bytes) override {
    tell(&Listener::before_write, core, where, address, bytes);
  }
  void before_kernel(int core, const Instruction& call, const Scalar* arguments) override {
    tell(&Listener::before_kernel, core, call, arguments);
  }
  void after_kernel(int core, const Instruction& call) override {
    tell(&Listener::after_kernel, core, call);
  }
  void after_acquire(int core, int ring, int count) override {
    tell(&Listener::after_acquire, core, ring, count);
  }
  void after_release(int core, int ring, int count) override {
    tell(&Listener::after_release, core, ring, count);
  }
  void before_send(machine::DmaChannel& from, const Route& route, std::int64_t bytes) override {
    tell(&Listener::before_send, from, route, bytes);
  }
  void after_word(const machine::DmaChannel& from, const Route& route,
                  std::uint32_t word) override {
    tell(&Listener::after_word, from, route, word);
  }
  void after_receive(const machine::DmaChannel& to, std::int64_t bytes) override {
    tell(&Listener::after_receive, to, bytes);
  }

 private:
  template <class Event, class... Details>
  void tell(Event event, Details&... details) {
    for (Listener* listener : all_) (listener->*event)(details...);
  }

  std::vector<Listener*> all_;
};

}  // namespace

machine::Listener* ObservedCall::begin(std::shared_ptr<const Image> own_image,
                                       const Options& own_options) {
  image = std::move(own_image);
  options = own_options;
  if (listeners.size() < 2) return listeners.empty() ? nullptr : listeners.front();
  all_listeners = std::make_shared<AllListeners>(listeners);
  return all_listeners.get();
}

bool CallScope::is_anyone_observing() { return observer_count.load(std::memory_order_relaxed) > 0; }

void CallScope::open(Of what, CallLabel label) {
  label_ = std::move(label);
  serial_ = ++scopes_opened;
  place_ = &innermost_scope(what);
  outer_ = std::exchange(*place_, this);
}

void CallScope::enter_step(timing::StepLabel step, std::vector<StepOperand> operands) {
  step.graph_call = serial_;
  step_ = std::move(step);
  operands_ = std::move(operands);
}

void CallScope::leave_step() {
  for (const auto& [observer, action] : std::exchange(after_step, {})) action();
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
