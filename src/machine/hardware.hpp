#pragma once

// What all the actors of a Machine share: tile memory, locks and descriptor tables. Every acquire
// and release goes through here, so that waking, race checks and findings never miss one.

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "compile/image.hpp"
#include "machine/check/findings.hpp"
#include "machine/check/monitor.hpp"
#include "machine/listener.hpp"
#include "machine/rules/descriptor_table.hpp"
#include "machine/rules/lock.hpp"
#include "machine/schedule/island.hpp"

namespace ironsand::machine {

/// A lock, with the actors to wake when its value changes. It fills a cache line, since the locks
/// next to it may belong to another thread's island.
struct alignas(64) LockState : LockCounter {
  void wake_takers() {
    if (!is_wanted) return;
    is_wanted = false;
    for (Actor* taker : takers) taker->wake();
  }

  void add_taker(Actor& actor, bool exact) {
    has_exact_takers |= exact;
    if (std::ranges::count(takers, &actor) == 0) takers.push_back(&actor);
  }

  /// Someone has failed to acquire it since it last changed.
  bool is_wanted = false;
  /// Someone waits for an exact value, so a fall matters as much as a rise.
  bool has_exact_takers = false;
  /// Its users are unknown, so each becomes a taker when it first has to wait.
  bool learns_takers = false;
  std::vector<Actor*> takers;
};

struct Hardware {
  Hardware(const Image& own_image, std::byte* own_memory, bool strict);

  /// Takes in the locks and buffers that the Image has gained, and what it knows of their uses.
  void follow_image();

  std::byte* address_of(ir::BufferId buffer) const { return memory + image.buffer_offsets[buffer]; }
  /// False for an object that is an alias of other memory.
  bool owns(const std::byte* address) const {
    return !std::less<const std::byte*>()(address, memory) &&
           std::less<const std::byte*>()(address, memory + image.memory_bytes);
  }
  ir::BufferId buffer_at(const std::byte* address) const {
    const auto& offsets = image.buffer_offsets;
    return static_cast<int>(std::ranges::upper_bound(offsets, address - memory) - offsets.begin()) -
           1;
  }

  /// If it is false, `actor` is woken when it may try again. `agent` is null without a monitor.
  bool acquire(const ir::LockUse& use, Actor& actor, Agent* agent) {
    LockState& lock = locks[use.lock];
    if (!lock.try_acquire(use.amount, use.exact)) {
      lock.is_wanted = true;
      if (lock.learns_takers) lock.add_taker(actor, use.exact);
      return false;
    }
    if (lock.has_exact_takers && !use.exact) lock.wake_takers();
    if (agent != nullptr) monitor->acquire_lock(*agent, use);
    return true;
  }

  /// Returns whether a device would count the release.
  bool release(ir::LockId id, int amount, Agent* agent, const Location& where) {
    const LockCounter::Release outcome = locks[id].release(amount);
    if (outcome == LockCounter::Release::dropped) return false;
    if (outcome == LockCounter::Release::past_limit) warn_of_lost_release(id, amount, where);
    if (agent != nullptr) monitor->give_lock(*agent, id, amount);
    locks[id].wake_takers();
    return outcome == LockCounter::Release::added;
  }

  /// The sequence writes the lock's value.
  void set_lock(ir::LockId id, int value);

  const Image& image;
  std::byte* memory;
  std::vector<LockState> locks;
  DescriptorTables descriptors;
  Findings findings;
  /// Null when there is nothing to watch.
  std::unique_ptr<Monitor> monitor = nullptr;
  /// Null unless someone is looking inside this call.
  Listener* listener = nullptr;

 private:
  void warn_of_lost_release(ir::LockId id, int amount, const Location& where);
};

}  // namespace ironsand::machine
