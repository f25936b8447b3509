#pragma once

// A body is the code of one worker or of the runtime sequence. Each of its values is assigned once,
// and its loops and branches hold their own blocks of operations.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/scalar.hpp"
#include "design/arithmetic.hpp"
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
  /// A position in `Design::scratchpad`: the host's value of that parameter is added to `offset`.
  int offset_parameter = none;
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

/// A part of an array, with the same rank and strides. Its shape is that of the result's type.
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
  /// It was written as a loop with no end. Ask `is_endless`, which also knows the usual large
  /// bounds.
  bool endless = false;
  /// If this is set, the loop also ends after a pass in which this value is false. Only a worker's
  /// loop can have it.
  ValueId proceeds = none;
};

/// `results` are the values that the side which ran has yielded.
struct If {
  ValueId condition;
  Block then, otherwise;
  std::vector<ValueId> results = {}, then_yielded = {}, else_yielded = {};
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

/// The result has the source's dtype, except that a bitcast's has another of the same size.
struct Unary {
  ValueId result;
  UnaryOp op;
  ValueId source;
};

/// Gives the bytes of an array without gaps another shape or dtype, from `byte_offset` on. The
/// result is dense, is its own `root`, and lies in the source's buffer or fifo object.
struct Reinterpret {
  ValueId result, source, byte_offset;
};

/// A word of a tile's address space, which holds its data memory and its registers.
struct RegisterAddress {
  int column = 0, row = 0;
  /// In bytes, and below 2^20.
  std::uint32_t offset = 0;
  /// If this is set, the offset counts from the buffer's start, and the tile is the buffer's.
  BufferId buffer = none;
};

/// Sets the bits of a word that `mask` selects. Only the low 32 bits of each number count.
struct WriteRegister {
  static constexpr std::int64_t all_bits = 0xffffffff;

  RegisterAddress at;
  Extent value;
  Extent mask = {all_bits};
};

/// Writes consecutive words.
struct WriteBlock {
  RegisterAddress at;
  std::vector<std::uint32_t> words;
};

/// Makes a shim descriptor's address word point `offset` bytes into a host buffer.
struct PatchAddress {
  RegisterAddress at;
  /// The buffer's position among the call's arguments. A host may pass more than the sequence
  /// declares, as it does for a trace.
  int argument;
  Extent offset;
};

/// Queues the chain that starts at a numbered descriptor, to be run `1 + repeats` times.
struct PushQueue {
  int column, row;
  Direction direction;
  int channel;
  Extent descriptor, repeats;
  bool issue_token;
};

/// Loads the configuration of the module's device of this name. That restarts cores, locks and
/// channels, and keeps the tiles' memory.
struct LoadDevice {
  std::string name;
  /// Without this, the firmware skips a load of the device that it loaded last.
  bool always = false;
};

/// Runs a sequence of the device that was last loaded.
struct RunSequence {
  struct Argument {
    /// A number, or one of the calling sequence's array parameters.
    ValueId value;
    /// The part of that parameter that is passed.
    std::int64_t byte_offset = 0;
    Type type = {};
  };

  std::string device, sequence;
  std::vector<Argument> arguments;
};

/// A packet for a tile's control port, which writes `words` or reads `length` words.
struct ControlPacket {
  RegisterAddress at;
  int operation;  ///< 0 writes and 1 reads.
  int stream;     ///< The packet id of a read's answer.
  std::optional<int> length = {};
  std::vector<std::uint32_t> words = {};
};

/// Fails the call with `message` unless the condition holds.
struct Require {
  ValueId condition;
  std::string message;
};

/// `print_`, or with a condition `assert_`. Neither exists on a device.
struct Print {
  /// The message is the first text, the first value, the second text, and so on. It ends in a text.
  std::vector<std::string> texts;
  std::vector<ValueId> values;
  /// If this is set, nothing is printed, and the call fails with the message when it is false.
  ValueId asserted = none;
};

/// In a worker: the value that a parameter of `Design::scratchpad` had at the last
/// `SyncScratchpad`. In a sequence: the word at that position, as the host wrote it.
struct ReadScratchpad {
  ValueId result;
  int parameter;
};

/// Copies the scratchpad's parameters to the workers that read them, and lets those start.
struct SyncScratchpad {};

/// Gives the host a scratchpad of this size, for a sequence that has no named parameters.
struct CreateScratchpad {
  int bytes;
};

/// Adds a function of a scratchpad word to the 48-bit address in two registers.
struct UpdateFromScratchpad {
  /// Numbered as the firmware does.
  enum class Function { multiply, add, subtract };

  RegisterAddress at;
  int word;
  Function function;
  std::uint32_t operand;
};

struct Op {
  /// Design files store the position of each alternative, so new ones go at the end.
  std::variant<Constant, Binary, Cast, Select, BufferRef, View, Load, Store, Copy, Call, For, If,
               Acquire, Release, UseLock, WriteParameter, SetLock, ConfigureTask, StartTask,
               AwaitTask, FreeTask, AwaitToken, Unary, Reinterpret, WriteRegister, WriteBlock,
               PatchAddress, PushQueue, LoadDevice, RunSequence, ControlPacket, Require, Print,
               ReadScratchpad, SyncScratchpad, CreateScratchpad, UpdateFromScratchpad>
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
  /// Whether a worker starts by waiting for a `SyncScratchpad`, or a sequence by making one. By
  /// default each does if the design needs it.
  std::optional<bool> starts_with_sync = {};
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

/// How many passes a loop makes. It makes none if its step is not positive.
constexpr std::int64_t count_passes(std::int64_t start, std::int64_t stop, std::int64_t step) {
  if (start >= stop || step < 1) return 0;
  const std::uint64_t span = static_cast<std::uint64_t>(stop) - static_cast<std::uint64_t>(start);
  const std::uint64_t passes = step == 1 ? span : (span - 1) / step + 1;
  return static_cast<std::int64_t>(std::min<std::uint64_t>(passes, INT64_MAX));
}

/// Whether a loop of `body` is meant never to end: it says so, or it counts to one of the bounds
/// that programs write for "for ever", in steps too small to get there soon.
bool is_endless(const For& loop, const Body& body);

/// The strides of a row-major array without gaps.
Shape dense_strides(const Shape& shape);

/// The name of an operation's kind, such as "write_register".
std::string_view kind_name(const Op& op);

}  // namespace ironsand::ir
