#include "machine/schedule/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace ironsand::machine {
namespace {

/// An island that goes round this often without host memory moving is left until the next round.
constexpr std::int64_t max_rounds = 1 << 16;
constexpr std::chrono::milliseconds interrupt_interval{20};

std::atomic<void (*)()> interrupt_check = nullptr;

}  // namespace

void set_interrupt_check(void (*check)()) { interrupt_check = check; }

void poll_interrupt() {
  thread_local std::chrono::steady_clock::time_point next;
  const auto check = interrupt_check.load();
  const auto now = std::chrono::steady_clock::now();
  if (check == nullptr || now < next) return;
  next = now + interrupt_interval;
  check();
}

Scheduler::Scheduler(std::size_t island_count, const Options& options)
    : islands(island_count),
      threads_(options.sanitize ? 1 : options.threads),
      patience_seconds_(options.patience_seconds),
      help_([this] { work(false); }) {}

bool Scheduler::is_busy() const { return std::ranges::any_of(islands, &Island::has_ready); }

bool Scheduler::has_parked() const {
  return std::ranges::any_of(islands, [](const Island& island) { return !island.parked.empty(); });
}

void Scheduler::settle() {
  pending_.clear();
  for (Island& island : islands) {
    for (Actor* core : island.parked) core->wake();
    island.parked.clear();
    island.rounds = 0;
    island.trial.resume();
    if (island.has_ready()) pending_.push_back(&island);
  }
  while (!pending_.empty()) {
    run_pending();
    if (!are_joined_) return;
    pending_.clear();
    for (Island& island : islands) {
      if (island.has_ready() && island.rounds < max_rounds) pending_.push_back(&island);
    }
  }
}

void Scheduler::join_islands() {
  are_joined_ = true;
  threads_ = 1;
}

void Scheduler::run_pending() {
  next_pending_ = 0;
  stop_ = false;
  caller_work_ = 0;
  work(true);
  for (int spins = 0; helpers_ && !helpers_->dismiss(); os::back_off(spins)) {
    try {
      poll_interrupt();
    } catch (...) {
      record_failure(0);
    }
  }
  helpers_.reset();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Scheduler::record_failure(std::size_t rank) {
  const std::lock_guard guard(failure_mutex_);
  if (!failure_ || rank < failure_rank_) {
    failure_ = std::current_exception();
    failure_rank_ = rank;
  }
  stop_ = true;
}

void Scheduler::work(bool is_caller) noexcept {
  std::size_t position = 0;
  try {
    while (!stop_ && (position = next_pending_++) < pending_.size())
      run(*pending_[position], is_caller, false);
    // Nothing is left to start, so join what the others are running.
    for (position = 0; position < pending_.size() && (!is_caller || helpers_); ++position) {
      if (pending_[position]->is_open) run(*pending_[position], is_caller, true);
    }
  } catch (...) {
    record_failure(position + 1);
  }
}

void Scheduler::run(Island& island, bool is_caller, bool is_guest) {
  struct Joined {
    ~Joined() { --island.threads; }
    Island& island;
  } const joined{island};
  ++island.threads;
  const std::lock_guard held(island);
  Clock::time_point last_poll = {};
  for (int spins = 0; !stop_.load(std::memory_order_relaxed);) {
    if (island.has_ready()) {
      island.run_next();
      spins = 0;
      if (!island.wants_poll()) continue;
      if (!poll(island, is_caller, last_poll) || (is_guest && !island.is_open)) return;
    } else if (island.running == 0) {
      break;
    } else {
      island.unlock();
      for (int i = 0; i < 8; ++i) os::back_off(spins);
      island.lock();
    }
  }
  if (is_caller) count_work(std::exchange(island.work, 0));
}

bool Scheduler::poll(Island& island, bool is_caller, Clock::time_point& last) {
  const std::int64_t done = std::exchange(island.work, 0);
  const auto now = Clock::now();
  if (last != Clock::time_point{}) {
    // A long gap is a debugger's stop or a suspended process, not the design's doing.
    const double gap = std::min(std::chrono::duration<double>(now - last).count(), 1.0);
    island.idle_seconds += gap / island.threads;
  }
  last = now;
  if (patience_seconds_ > 0 && island.idle_seconds > patience_seconds_)
    throw OutOfPatience{&island};
  bool has_opened = false;
  if (island.can_share && threads_ > 1) {
    has_opened = island.trial.count(done, now, island.threads > 1);
    island.is_open.store(island.trial.allows_joining(), std::memory_order_relaxed);
  }
  if (is_caller) {
    // Helpers that found nothing to join have left, and are called again.
    if (has_opened && helpers_ && helpers_->dismiss()) helpers_.reset();
    count_work(done);
    poll_interrupt();
  }
  return island.rounds < max_rounds;
}

void Scheduler::count_work(std::int64_t amount) {
  caller_work_ += amount;
  if (threads_ < 2 || is_serial || helpers_ || caller_work_ < Island::work_between_polls) return;
  const bool can_join = std::ranges::any_of(pending_, &Island::is_open);
  const auto waiting =
      static_cast<int>(pending_.size() - std::min(next_pending_.load(), pending_.size()));
  const int wanted = can_join ? threads_ - 1 : std::min(threads_ - 1, waiting);
  if (wanted > 0) helpers_.emplace(wanted, help_);
}

}  // namespace ironsand::machine
