#pragma once

// The level below fifos: stream ports and chains of buffer descriptors.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/lock.hpp"

namespace ironsand {

enum class Direction {
  receive,  ///< Stream to memory.
  send,     ///< Memory to stream.
};

enum class PortKind {
  dma,
  core,
  /// The port by which packets reach a tile's registers. A flow names it as a `SwitchPort`.
  control,
};

/// Where a stream starts or ends.
struct Port {
  Tile tile;
  int channel = 0;
  PortKind kind = PortKind::dma;
};

/// Any port of a tile's switch, by the name of its bundle: "DMA", "Trace", "TileControl", "South".
struct SwitchPort {
  Tile tile;
  std::string bundle;
  int channel = 0;
};

struct Channel {
  Tile tile;
  Direction direction;
  int index = 0;
};

struct LockUse {
  Lock lock;
  int amount = 1;
  /// For an acquire: waits for exactly `amount`, and leaves it.
  bool exact = false;
};

/// Run k of a descriptor starts `((current + k) % size) * stride` elements further on.
struct Iteration {
  std::int64_t size = 1;
  std::int64_t stride = 0;
  std::int64_t current = 0;
};

/// Acquires, moves a part of its memory, releases, and goes on to `next`.
struct Descriptor {
  /// An array is a host tensor, and only a task of the sequence can name one.
  std::variant<Buffer, Array> memory;
  /// By default, all of the memory in order.
  std::optional<TransferPattern> pattern = {};
  std::optional<LockUse> acquire = {};
  std::optional<LockUse> release = {};
  /// A position in the same chain. With none, the chain ends.
  std::optional<int> next = {};
  std::vector<Pad> padding = {};
  std::optional<Iteration> iteration = {};
  std::optional<Packet> packet = {};
  Location where = Location::unknown();
  /// Its place in its tile's table of descriptors. By default the compiler chooses a free one.
  std::optional<int> number = {};
  /// For a shim's: how many bytes it asks the host's memory for at a time. 0 is the most.
  int burst_bytes = 0;
  /// For host memory: a scratchpad parameter, whose value in elements is added to the offset.
  std::string offset_parameter = {};
};

struct ChainOptions {
  /// How often a chain that ends is run.
  Operand runs = 1;
  /// The 32-bit word that padding is made of.
  std::uint32_t pad_word = 0;
  /// Tasks only: the sequence can await it.
  bool issue_token = false;
};

/// A channel, or the name of a fifo or shim port whose shim channel is meant.
using TaskTarget = std::variant<Channel, std::string>;

/// In the sequence: writes descriptors for a channel, without starting them.
Task configure_task(const TaskTarget& target, const std::vector<Descriptor>& chain,
                    const ChainOptions& options = {}, Location where = {});
/// In the sequence: a fill or a drain, whichever way the shim's channel goes.
Task queue_transfer(const TaskTarget& target, const Array& host,
                    const TransferOptions& options = {}, Location where = {});
/// In the sequence: queues a configured task on its channel.
void start_task(const Task& task, Location where = {});
/// In the sequence: waits for the next completion token of a channel.
void await_token(const TaskTarget& target, Location where = {});

}  // namespace ironsand
