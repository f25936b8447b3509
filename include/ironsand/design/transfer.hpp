#pragma once

// What the sequence uses to move host memory into and out of the array.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// A `Dim` whose numbers may be computed by the sequence.
struct TracedDim {
  Operand size;
  Operand stride;
};

/// An `AccessPattern` whose numbers may be computed by the sequence, so that they can change from
/// call to call. At most four dimensions; of four, the outermost is a repeat and may have stride 0.
struct TransferPattern {
  TransferPattern(const AccessPattern& pattern);
  TransferPattern(const Operand& start, std::vector<TracedDim> levels)
      : offset(start), dims(std::move(levels)) {}

  Operand offset;
  std::vector<TracedDim> dims;
  /// Elements in one repeat. By default, the product of the inner three sizes.
  std::optional<Operand> length = {};
};

struct Packet {
  int id = 0;
  int type = 0;
};

/// A queued transfer. It is a value of the sequence, so a loop can carry it.
class Task {
 public:
  explicit Task(const Value& handle) : handle_(handle) {}
  const Value& handle() const { return handle_; }

  /// Blocks the sequence until the transfer, made with `wait`, has finished.
  void await(Location where = {}) const;
  /// Gives its descriptor back to the shim. That neither waits for it nor cancels it.
  void free(Location where = {}) const;

 private:
  Value handle_;
};

/// Transfers that are finished together. Make it inside the sequence.
class TaskGroup {
 public:
  explicit TaskGroup(Location where = {});

  /// Waits for the members made with `wait`, then frees all. The group can then be used again.
  void finish(Location where = {}) const;
  int id() const { return id_; }

  struct Member {
    Task task;
    bool wait;
  };
  void add(const Member& member, Location where = {}) const;
  /// Gives up the members unfinished, so that a loop can carry them into another group.
  std::vector<Member> release(Location where = {}) const;

 private:
  friend class Trace;
  std::uint32_t trace_;
  int id_;
};

struct TransferOptions {
  /// In elements of the host array. By default, all of it in order.
  std::optional<TransferPattern> pattern = {};
  /// Its group waits for it. The call itself never blocks.
  bool wait = false;
  /// By default, a group that is finished when the sequence ends.
  std::optional<TaskGroup> group = {};
  /// False puts it in no group: the caller awaits and frees the task.
  bool managed = true;
  std::optional<Packet> packet = {};
  /// How many bytes the shim asks the host's memory for at a time. 0 is the most.
  int burst_bytes = 0;
  /// The name of a scratchpad parameter, whose value in elements is added to the pattern's offset.
  std::string offset_parameter = {};
};

}  // namespace ironsand
