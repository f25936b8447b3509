#pragma once

// The IR of a traced body: single-assignment values, and structured loops and branches.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/scalar.hpp"
#include "ironsand/design/dma.hpp"

namespace ironsand::ir {

// Positions in the tables of a Design, or of a Body for values.
using TileId = int;
using BufferId = int;
using LockId = int;
using KernelId = int;
using FifoId = int;
using EndId = int;
using ValueId = int;
constexpr int none = -1;

/// A number that is either fixed or computed by the sequence.
struct Extent {
  std::int64_t constant = 0;
  ValueId value = none;

  bool is_fixed() const { return value == none; }
};

struct Level {
  Extent size;
  Extent stride;
};

struct Channel {
  TileId tile;
  Direction direction;
  int index;
};

struct LockUse {
  LockId lock;
  int amount;
  bool exact = false;
};

/// Numbers count elements of the memory.
struct Descriptor {
  BufferId buffer = none;
  ValueId host = none;  ///< In place of a buffer.
  Extent offset = {};
  Extent length = {};
  /// Empty for a plain run. A task's has four, of which the outermost steps from run to run.
  std::vector<Level> dims = {};
  std::vector<Pad> padding = {};
  std::optional<Iteration> iteration = {};
  std::optional<Packet> packet = {};
  std::optional<LockUse> acquire = {};
  std::optional<LockUse> release = {};
  int next = none;
  Location where = Location::unknown();
  /// Its place in its tile's table of descriptors (`bd_id`). By default the compiler chooses.
  std::optional<int> number = {};
  /// For a shim's: how many bytes it asks the host's memory for at a time. 0 is the most.
  int burst_bytes = 0;
};

struct Chain {
  std::vector<Descriptor> descriptors;
  Extent runs = {1};
  std::uint32_t pad_word = 0;
};

/// A channel as the sequence names it. Lowering fills in `channel` where it was not given.
struct TaskTarget {
  EndId end = none;
  std::string name = {};
  std::optional<Channel> channel = {};
};

struct Op;
using Block = std::vector<Op>;

struct Constant {
  ValueId result;
  Scalar value;
};

/// Both operands have one dtype. So has the result, but for a comparison's.
struct Binary {
  ValueId result;
  BinaryOp op;
  ValueId left, right;
};

struct Cast {
  ValueId result, source;
};

struct Select {
  ValueId result, condition, if_true, if_false;
};

struct BufferRef {
  ValueId result;
  BufferId buffer;
};

struct View {
  ValueId result, source;
  std::vector<ValueId> offsets;
};

struct Load {
  ValueId result, array;
  std::vector<ValueId> indices;
};

struct Store {
  ValueId value, array;
  std::vector<ValueId> indices;
};

struct Copy {
  ValueId source, target;
};

struct Call {
  KernelId kernel;
  std::vector<ValueId> arguments;
};

/// Runs while `index < stop`. `carried` starts as `initial`, and is `yielded` after each pass;
/// `results` are its last values.
struct For {
  ValueId index, start, stop, step;
  std::vector<ValueId> initial, carried, yielded, results;
  Block body;
};

struct If {
  ValueId condition;
  Block then, otherwise;
};

/// Waits until the end holds as many objects as there are results, which are the oldest first.
struct Acquire {
  EndId end;
  std::vector<ValueId> results;
};

struct Release {
  EndId end;
  int count;
};

struct UseLock {
  LockId lock;
  LockAction action;
  int amount;
};

struct WriteParameter {
  BufferId buffer;
  std::int64_t index;
  ValueId value;
};

struct SetLock {
  LockId lock;
  int value;
};

struct ConfigureTask {
  ValueId result;
  TaskTarget target;
  Chain chain;
  bool issue_token;
  /// It was written as `dma_memcpy_nd`, which the device's compiler checks and cuts up differently.
  bool is_memcpy = false;
};

struct StartTask {
  ValueId task;
};

/// Takes the oldest token of the task's channel, which need not be this task's own.
struct AwaitTask {
  ValueId task;
};

struct FreeTask {
  ValueId task;
};

struct AwaitToken {
  TaskTarget target;
};

struct Op {
  std::variant<Constant, Binary, Cast, Select, BufferRef, View, Load, Store, Copy, Call, For, If,
               Acquire, Release, UseLock, WriteParameter, SetLock, ConfigureTask, StartTask,
               AwaitTask, FreeTask, AwaitToken>
      what;
  Location where;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&what);
  }
  template <class T>
  T* as() {
    return std::get_if<T>(&what);
  }
};

struct ValueInfo {
  Type type;
  /// For an array, in elements. A view keeps those of its source.
  Shape strides = {};
  /// The buffer, or the fifo end's object, that an array lies in.
  BufferId buffer = none;
  EndId end = none;
  /// The whole object that an array is, or is a view of.
  ValueId root = none;
  std::optional<Scalar> constant = {};

  bool is_contiguous() const;
};

struct Body {
  std::vector<ValueInfo> values;
  /// The sequence's parameters are its first values.
  int parameter_count = 0;
  Block block;
};

/// Calls `visit` on every operation in program order, a loop or branch before what is inside it.
template <class BlockType, class Visit>
void walk(BlockType& block, const Visit& visit) {
  for (auto& op : block) {
    visit(op);
    if (auto* loop = op.template as<For>()) {
      walk(loop->body, visit);
    } else if (auto* branch = op.template as<If>()) {
      walk(branch->then, visit);
      walk(branch->otherwise, visit);
    }
  }
}

constexpr bool is_comparison(BinaryOp op) { return op >= BinaryOp::equal; }

}  // namespace ironsand::ir
