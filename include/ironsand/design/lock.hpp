#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ironsand/design/tile.hpp"

namespace ironsand {

enum class LockAction {
  acquire,        ///< Waits for at least the amount, and subtracts it.
  acquire_exact,  ///< Waits for exactly the amount, and leaves it.
  release,        ///< Adds the amount.
};

struct LockOptions {
  std::string name = {};
  int initial_value = 0;
  std::optional<int> id = {};
};

/// A counter on a tile, from 0 to 63.
class Lock {
 public:
  explicit Lock(const Tile& tile, LockOptions options = {}, Location where = {});

  /// In a worker.
  void use(LockAction action, int amount, Location where = {}) const;
  void acquire(int amount = 1, Location where = {}) const {
    use(LockAction::acquire, amount, where);
  }
  void release(int amount = 1, Location where = {}) const {
    use(LockAction::release, amount, where);
  }
  /// In the sequence: overwrites the count.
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
  explicit Barrier(Location where = {});

  /// In a worker: waits until the lock equals `value`, and leaves it so.
  void wait_for(int value, Location where = {}) const;
  /// In a worker: adds `value`.
  void release(int value, Location where = {}) const;
  /// In the sequence: overwrites every worker's lock.
  void set(int value, Location where = {}) const;

 private:
  friend class Builder;
  std::shared_ptr<const Location> declared_;
};

}  // namespace ironsand
