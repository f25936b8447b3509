#pragma once

/// @file
/// Hardware locks and barriers, for the synchronisation that fifos do not cover.

#include <memory>
#include <optional>
#include <string>

#include "ironsand/design/tile.hpp"

namespace ironsand {

/// What a worker does to a lock's count.
enum class LockAction {
  acquire,        ///< Waits for at least the amount, and subtracts it.
  acquire_exact,  ///< Waits for exactly the amount, and leaves it.
  release,        ///< Adds the amount.
};

/// How a `Lock` is named and numbered, and what it starts at.
struct LockOptions {
  /// What messages and MLIR call it. It may be left empty.
  std::string name = {};
  /// Its count when the design is loaded, from 0 to 63.
  int initial_value = 0;
  /// Fixes its number among the tile's locks. By default the compiler chooses a free one.
  std::optional<int> id = {};
};

/// A counting semaphore on a tile, which holds a number from 0 to 63. Its functions throw for an
/// amount outside that range.
class Lock {
 public:
  /// Declares a lock on `tile`. It becomes part of a design when a body or a descriptor uses it.
  explicit Lock(const Tile& tile, LockOptions options = {}, Location where = {});

  /// In a worker, acquires or releases `amount`, as `action` says.
  void use(LockAction action, int amount, Location where = {}) const;
  /// In a worker, waits until the count is at least `amount`, and subtracts that.
  void acquire(int amount = 1, Location where = {}) const {
    use(LockAction::acquire, amount, where);
  }
  /// In a worker, adds `amount` to the count, which may wake whatever waits for it.
  void release(int amount = 1, Location where = {}) const {
    use(LockAction::release, amount, where);
  }
  /// In the sequence, overwrites the count with `value`.
  void set(int value, Location where = {}) const;

 private:
  friend class Builder;
  struct Node;
  std::shared_ptr<const Node> node_;
};

/// Holds workers back until the sequence has written their parameters. It is one lock for each
/// worker that uses it, starting at 0.
class Barrier {
 public:
  /// Declares a barrier. A worker gets its lock when it first uses the barrier.
  explicit Barrier(Location where = {});

  /// In a worker, waits until its lock equals `value`, and leaves the lock at that.
  void wait_for(int value, Location where = {}) const;
  /// In a worker, adds `value` to its own lock. This closes the barrier again for the next call.
  void release(int value, Location where = {}) const;
  /// In the sequence, overwrites the lock of every worker that uses the barrier.
  void set(int value, Location where = {}) const;

 private:
  friend class Builder;
  std::shared_ptr<const Location> declared_;
};

}  // namespace ironsand
