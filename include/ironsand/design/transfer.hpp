#pragma once

/// @file
/// What the sequence uses to move host memory into and out of the array.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// A `Dim` whose numbers may be computed by the sequence.
struct TracedDim {
  /// How many steps the dimension takes.
  Operand size;
  /// The distance from one step to the next, in elements.
  Operand stride;
};

/// An `AccessPattern` whose numbers may be computed by the sequence, so that they can change from
/// call to call. It has at most four dimensions. If it has four, the outermost is a repeat and may
/// have stride 0.
struct TransferPattern {
  /// Converts a pattern of constants, so that one can be given wherever this type is taken.
  TransferPattern(const AccessPattern& pattern);
  /// Makes a pattern from its offset in elements and its dimensions, outermost first.
  TransferPattern(const Operand& start, std::vector<TracedDim> levels)
      : offset(start), dims(std::move(levels)) {}

  /// The flat index of the first element that is visited.
  Operand offset;
  /// The size and stride of each dimension, outermost first.
  std::vector<TracedDim> dims;
  /// How many elements one repeat moves. By default it is the product of the inner three sizes.
  std::optional<Operand> length = {};
};

/// The header that is sent ahead of a transfer's data, so that several transfers can share a
/// stream.
struct Packet {
  /// The number by which packet flows route it, from 0 to 31.
  int id = 0;
  /// A tag for the receiver, from 0 to 7. It does not affect the route.
  int type = 0;
};

/// A transfer or a chain of descriptors that the sequence has set up. It is a value of the
/// sequence, so a loop can carry it from pass to pass.
class Task {
 public:
  /// Turns a value that `handle` gave, and that a loop has carried, back into a task.
  explicit Task(const Value& handle) : handle_(handle) {}
  /// Returns the traced value that stands for the task, for `fold_range` to carry.
  const Value& handle() const { return handle_; }

  /// Blocks the sequence until the task has finished. It must have been made with `wait` or
  /// `issue_token`.
  void await(Location where = {}) const;
  /// Lets later transfers use its descriptors. This neither waits for the task nor cancels it.
  void free(Location where = {}) const;

 private:
  Value handle_;
};

/// A set of transfers that are waited for and freed together. A shim has only 16 descriptors, so a
/// long sequence must finish its groups as it goes.
class TaskGroup {
 public:
  /// Opens an empty group. It must be made inside the sequence, and finished before the sequence
  /// ends.
  explicit TaskGroup(Location where = {});

  /// Waits for the members that were made with `wait`, and then frees all the members. The group
  /// can then be used again.
  void finish(Location where = {}) const;
  /// Returns a number that tells it apart from the other groups of its sequence.
  int id() const { return id_; }

  /// One transfer of a group, with what `finish` does about it.
  struct Member {
    /// The transfer, which `finish` frees.
    Task task;
    /// Whether `finish` waits for it first.
    bool wait;
  };
  /// Makes an existing task a member, such as one that was released from another group.
  void add(const Member& member, Location where = {}) const;
  /// Empties the group and returns its members unfinished, so that a loop can carry them into
  /// another group.
  std::vector<Member> release(Location where = {}) const;

 private:
  friend class Trace;
  std::uint32_t trace_;
  int id_;
};

/// Which elements a fill or drain moves, and when the sequence waits for it.
struct TransferOptions {
  /// The elements of the host tensor that it moves. By default it moves all of them in order.
  std::optional<TransferPattern> pattern = {};
  /// Makes its group wait for it when the group is finished. The fill or drain itself never blocks.
  bool wait = false;
  /// The group that it joins. By default it joins one that is finished when the sequence ends.
  std::optional<TaskGroup> group = {};
  /// If false, it joins no group, and the caller must await and free the task.
  bool managed = true;
  /// Sends the data as a packet with this header.
  std::optional<Packet> packet = {};
  /// How many bytes the shim asks the host's memory for at a time: 64, 128, 256 or, on NPU2, 512.
  /// With 0 it asks for the most.
  int burst_bytes = 0;
  /// The name of a scratchpad parameter, whose value in elements is added to the pattern's offset.
  std::string offset_parameter = {};
};

}  // namespace ironsand
