#pragma once

/// @file
/// Direct control of a tile's DMA: stream ports, channels and chains of buffer descriptors. Fifos
/// are built from these, so most designs do not need them.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/lock.hpp"

namespace ironsand {

/// Which way a DMA channel moves data, as seen from its own tile.
enum class Direction {
  receive,  ///< From a stream into memory, which the device calls S2MM.
  send,     ///< From memory onto a stream, which the device calls MM2S.
};

/// Which part of a tile a stream is connected to.
enum class PortKind {
  dma,   ///< One of the tile's DMA channels.
  core,  ///< The core's own port, which kernels read and write word by word.
  /// The port by which packets reach a tile's registers. A flow names it as a `SwitchPort`.
  control,
};

/// One end of a flow: the place on a tile where a stream starts or ends.
struct Port {
  /// The tile that sends or receives.
  Tile tile;
  /// The number of the DMA channel or core port, counted from 0 in each direction.
  int channel = 0;
  /// Whether the stream meets the tile's DMA or its core.
  PortKind kind = PortKind::dma;
};

/// Any port of a tile's stream switch, including those that `Port` cannot name.
struct SwitchPort {
  /// The tile that the switch belongs to.
  Tile tile;
  /// The group of wires, by its name in MLIR, such as "DMA", "Trace", "TileControl" or "South".
  std::string bundle;
  /// The number of the port within that group, from 0.
  int channel = 0;
};

/// One DMA channel of a tile.
struct Channel {
  /// The tile whose DMA it belongs to.
  Tile tile;
  /// Whether it sends or receives. Each direction has its own channels.
  Direction direction;
  /// Its number among the tile's channels of that direction, from 0.
  int index = 0;
};

/// What a descriptor does to a lock before or after it moves its data.
struct LockUse {
  /// The lock to acquire or release.
  Lock lock;
  /// What an acquire waits for and subtracts, or what a release adds.
  int amount = 1;
  /// Makes an acquire wait until the lock holds exactly `amount`, and subtract nothing.
  bool exact = false;
};

/// Moves a descriptor's start each time it runs. Run `k` starts `((current + k) % size) * stride`
/// elements further on.
struct Iteration {
  /// After how many runs the start returns to where it was.
  std::int64_t size = 1;
  /// How far the start moves from one run to the next, in elements.
  std::int64_t stride = 0;
  /// The step at which the first run starts.
  std::int64_t current = 0;
};

/// One step of a DMA channel, which the device calls a buffer descriptor. It acquires a lock, moves
/// a part of its memory, releases a lock, and goes on to `next`.
struct Descriptor {
  /// What it reads or writes. An `Array` is a host tensor, which only a task of the sequence can
  /// name.
  std::variant<Buffer, Array> memory;
  /// The order in which it visits that memory. By default it visits all of it in order.
  std::optional<TransferPattern> pattern = {};
  /// The lock that it waits for before it moves anything, if any.
  std::optional<LockUse> acquire = {};
  /// The lock that it releases once it has moved everything, if any.
  std::optional<LockUse> release = {};
  /// The position in the same chain of the descriptor that follows. With none, the chain ends here.
  std::optional<int> next = {};
  /// What a memory tile adds before and after each dimension of the pattern as it sends.
  std::vector<Pad> padding = {};
  /// Makes each run start at a different place. By default all runs are the same.
  std::optional<Iteration> iteration = {};
  /// Sends the data as a packet with this header, for a packet flow to route.
  std::optional<Packet> packet = {};
  /// The line that messages about it point at. By default it is that of the call that takes the
  /// chain.
  Location where = Location::unknown();
  /// Its place in its tile's table of descriptors. By default the compiler chooses a free one.
  std::optional<int> number = {};
  /// For a shim's descriptor, how many bytes it asks the host's memory for at a time: 64, 128, 256
  /// or, on NPU2, 512. With 0 it asks for the most.
  int burst_bytes = 0;
  /// For host memory, the name of a scratchpad parameter whose value, in elements, is added to the
  /// offset.
  std::string offset_parameter = {};
};

/// Settings that apply to a whole chain of descriptors.
struct ChainOptions {
  /// How many times a chain that has an end is run, up to `max_task_runs`.
  Operand runs = 1;
  /// The 32-bit word that padding is made of.
  std::uint32_t pad_word = 0;
  /// For a task, sends the sequence a token when it has finished, so that the sequence can wait for
  /// it.
  bool issue_token = false;
};

/// The channel that a task runs on. A string names a fifo or a shim port, and stands for its shim
/// channel.
using TaskTarget = std::variant<Channel, std::string>;

/// In the sequence, writes a chain of descriptors for a channel. Nothing moves until `start_task`
/// is called with the result.
Task configure_task(const TaskTarget& target, const std::vector<Descriptor>& chain,
                    const ChainOptions& options = {}, Location where = {});
/// In the sequence, queues a transfer between `host` and a shim's channel. It is a fill if the
/// channel sends, and a drain if it receives.
Task queue_transfer(const TaskTarget& target, const Array& host,
                    const TransferOptions& options = {}, Location where = {});
/// In the sequence, queues a configured task on its channel, and goes on without waiting for it.
void start_task(const Task& task, Location where = {});
/// In the sequence, waits until the next task of this channel that issues a token has finished.
void await_token(const TaskTarget& target, Location where = {});

}  // namespace ironsand
