#pragma once

// Cores and streams are actors: state machines that run until they must wait. Actors that share
// locks or memory form an island, which has a queue of those that are ready to run.

#include <atomic>
#include <cstdint>
#include <vector>

#include "machine/memory/command_list.hpp"
#include "machine/schedule/sharing_trial.hpp"
#include "os/spin.hpp"

namespace ironsand::machine {

class Island;

/// A core or a stream: a state machine that runs until it must wait, and is woken by what it
/// waits for.
class Actor {
 public:
  enum class Stop {
    waiting,  ///< Until something wakes it.
    yielded,  ///< It could go on, and gives the others a turn.
  };

  explicit Actor(Island& island) : island_(island) {}
  virtual ~Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;

  virtual Stop run() = 0;
  /// Does nothing to a running actor, which looks at everything again before it waits.
  void wake();
  Island& island() const { return island_; }

 protected:
  Island& island_;

 private:
  friend class Island;
  Actor* next_ready_ = nullptr;
  bool is_active_ = false;
};

/// Actors that share locks, with their ready queue. A thread holds the island while it runs them.
/// If another thread has joined it, each lets go during a long kernel call or copy, which touches
/// only memory that a lock of the design has given it.
class alignas(64) Island {
 public:
  /// A unit of work is about one byte copied. Counting work is cheaper than reading a clock.
  static constexpr std::int64_t work_between_polls = 1 << 17;
  /// A shorter call or copy is over before another thread could take the island.
  static constexpr std::int64_t long_work = 4096;

  void lock() {
    for (int spins = 0; held_.load(std::memory_order_relaxed) ||
                        held_.exchange(true, std::memory_order_acquire);) {
      os::back_off(spins);
    }
  }
  void unlock() { held_.store(false, std::memory_order_release); }

  void wake(Actor& actor) {
    if (actor.is_active_) return;
    actor.is_active_ = true;
    actor.next_ready_ = nullptr;
    (first_ready_ == nullptr ? first_ready_ : last_ready_->next_ready_) = &actor;
    last_ready_ = &actor;
  }

  bool has_ready() const { return first_ready_ != nullptr; }

  void run_next() {
    Actor& actor = *first_ready_;
    first_ready_ = actor.next_ready_;
    work += 32;
    ++running;
    const Actor::Stop stop = actor.run();
    --running;
    actor.is_active_ = false;
    if (stop == Actor::Stop::yielded) wake(actor);
  }

  template <class Action>
  void perform(std::int64_t amount, const Action& action) {
    work += amount;
    if (amount < long_work || threads.load(std::memory_order_relaxed) < 2 ||
        copier.commands != nullptr)
      return action();
    struct Released {
      ~Released() { island.lock(); }
      Island& island;
    } const released{*this};
    unlock();
    action();
  }

  bool wants_poll() const { return work >= work_between_polls; }

  void note_host_progress() {
    rounds = 0;
    idle_seconds = 0;
  }

  /// Forgets the queue. Every actor of the island must be reset with it.
  void clear() {
    for (Actor* actor : actors) actor->is_active_ = false;
    first_ready_ = nullptr;
    parked.clear();
    running = 0;
    note_host_progress();
  }

  std::vector<Actor*> actors;
  /// Cores that go round without touching a lock. They get another turn whenever the array runs.
  std::vector<Actor*> parked;
  Copier copier;
  bool can_share = false;
  SharingTrial trial;
  /// `trial`'s verdict, for threads that do not hold the island.
  std::atomic<bool> is_open = false;
  std::atomic<int> threads = 0;
  int running = 0;
  std::int64_t work = 0;
  // These two count from when host memory last moved. A round is a pass of an endless loop, or a
  // descriptor that has ended.
  std::int64_t rounds = 0;
  double idle_seconds = 0;

 private:
  Actor* first_ready_ = nullptr;
  Actor* last_ready_ = nullptr;
  std::atomic<bool> held_ = false;
};

inline void Actor::wake() { island_.wake(*this); }

}  // namespace ironsand::machine
