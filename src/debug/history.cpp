#include "debug/history.hpp"

#include <algorithm>
#include <utility>

namespace ironsand::debug {
namespace {

constexpr std::size_t max_remembered_calls = 10'000;
/// A small `max_bytes` is meant for values, and should not take `origin` away.
constexpr std::int64_t least_event_bytes = 16 << 20;

}  // namespace

History::History(WatchOptions options)
    : options_(std::move(options)),
      max_events_(std::max(options_.max_bytes, least_event_bytes) / sizeof(Event)) {}

void History::add_call(WatchedCall call) {
  calls_.push_back(std::move(call));
  if (calls_.size() <= (keeps_values() ? max_remembered_calls : 1)) return;
  for (; !events_.empty() && events_.front().call == first_call_; ++first_event_)
    events_.pop_front();
  calls_.pop_front();
  ++first_call_;
}

std::int64_t History::add_event(Event event) {
  if (events_.size() == max_events_) {
    events_.pop_front();
    ++first_event_;
  }
  events_.push_back(std::move(event));
  return first_event_ + std::ssize(events_) - 1;
}

Event* History::find_event(std::int64_t number) {
  return number < first_event_ ? nullptr : &events_[number - first_event_];
}

const WatchedCall* History::find_call(std::int64_t number) const {
  return number < first_call_ ? nullptr : &calls_[number - first_call_];
}

WatchedCall* History::find_call(std::int64_t number) {
  return number < first_call_ ? nullptr : &calls_[number - first_call_];
}

FifoLog& History::log_of(const ir::Fifo& fifo) {
  for (FifoLog& log : fifos_) {
    if (log.name == fifo.name() && log.type == fifo.type) return log;
  }
  const bool is_chosen = !options_.fifos || std::ranges::count(*options_.fifos, fifo.name()) > 0;
  return fifos_.emplace_back(FifoLog{fifo.name(), fifo.type, is_chosen && keeps_values()});
}

void History::add_object(FifoLog& log, Bytes object) {
  ++log.count;
  if (!log.is_kept) return;
  log.objects.push_back(std::move(object));
  keep({&log, std::ssize(log.objects.back())});
}

void History::add_step(WatchedStep step) {
  std::int64_t bytes = sizeof step;
  for (const Tensor& tensor : step.inputs) bytes += tensor.bytes();
  for (const Tensor& tensor : step.outputs) bytes += tensor.bytes();
  steps_.push_back(std::move(step));
  keep({nullptr, bytes});
}

void History::keep(Kept kept) {
  // A tiny object costs more to keep track of than it holds.
  kept.bytes = std::max<std::int64_t>(kept.bytes, 64);
  kept_.push_back(kept);
  for (kept_bytes_ += kept.bytes; kept_bytes_ > options_.max_bytes; kept_.pop_front()) {
    const Kept& oldest = kept_.front();
    oldest.log != nullptr ? oldest.log->objects.pop_front() : steps_.pop_front();
    kept_bytes_ -= oldest.bytes;
    has_dropped_values_ = true;
  }
}

}  // namespace ironsand::debug
