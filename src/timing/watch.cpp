#include "timing/watch.hpp"

#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "timing/recorded_call.hpp"

namespace ironsand::timing {
namespace {

struct Watches {
  std::mutex mutex;
  std::vector<const CallWatch*> all;
};

Watches& watches() {
  static auto& watches = *new Watches;  // A watch may outlive static destructors.
  return watches;
}

std::atomic<int> watch_count = 0;
std::atomic<std::uint64_t> graph_calls = 0;
thread_local StepScope* innermost_scope = nullptr;

}  // namespace

double WatchedCall::nanoseconds() const { return record->nanoseconds(entry); }

Timeline WatchedCall::timeline(std::int64_t max_spans) const {
  Drawing drawing(*image, record->entry_nanoseconds(entry), nanoseconds(), max_spans);
  const Replayed replayed =
      replay(*record->model, *record->record, {record->outcome().settles, {}, &drawing});
  Timeline timeline = drawing.finish(replayed.end.time, record->is_deadlock);
  timeline.cycles_per_nanosecond = record->model->chip.gigahertz;
  timeline.detailed_until =
      std::min(timeline.detailed_until, record->entry_nanoseconds(entry) + replayed.end.time);
  return timeline;
}

CallWatch::CallWatch(std::function<void(const WatchedCall&)> hear) : hear_(std::move(hear)) {
  const std::lock_guard guard(watches().mutex);
  watches().all.push_back(this);
  ++watch_count;
}

CallWatch::~CallWatch() {
  const std::lock_guard guard(watches().mutex);
  std::erase(watches().all, this);
  --watch_count;
}

bool CallWatch::is_any_active() { return watch_count.load(std::memory_order_relaxed) > 0; }

void CallWatch::tell_all(WatchedCall call) {
  StepScope::place(call);
  const std::lock_guard guard(watches().mutex);
  for (const CallWatch* watch : watches().all) watch->hear_(call);
}

void StepScope::open() {
  label_.emplace().graph_call = ++graph_calls;
  outer_ = std::exchange(innermost_scope, this);
}

void StepScope::close() { innermost_scope = outer_; }

void StepScope::enter(StepLabel label) {
  label.graph_call = label_->graph_call;
  label_ = std::move(label);
}

void StepScope::place(WatchedCall& call) {
  StepScope* scope = innermost_scope;
  if (scope == nullptr) return;
  call.step = scope->label_;
  call.entry = entry_after(std::exchange(scope->previous_, call.image.get()), *call.image);
}

}  // namespace ironsand::timing
