#pragma once

// The Image is what compiling a design yields, and what the Machine loads. It holds the lowered
// design with its bytecode, channels and streams, and never changes after it is made.

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "compile/bytecode.hpp"
#include "compile/descriptor.hpp"
#include "compile/uses.hpp"
#include "design/ir.hpp"
#include "ironsand/core/diagnostic.hpp"

namespace ironsand {

/// One end of a stream: a DMA channel, a core's stream port or a tile's control port.
struct ChannelImage {
  ir::Channel channel;
  PortKind kind;
  /// The fifo end that it serves, if any.
  ir::EndId end = ir::none;
  std::optional<EncodedChain> started_at_load = {};
  /// Further chains that the load puts in its queue, behind that one.
  std::vector<EncodedChain> queued_at_load = {};
  /// The number of each descriptor of all those chains in the tile's table.
  std::vector<int> numbers = {};
  int stream = ir::none;

  bool sends() const { return channel.direction == Direction::send; }
};

/// Where a sender's data goes: everything, or the packets with one id.
struct Route {
  int sender;
  std::optional<int> packet_id;
  bool keep_header;
  std::vector<int> receivers;
};

/// Channels that flows connect. Without packets, it has one sender and one route.
struct StreamImage {
  std::vector<int> senders, receivers;
  std::vector<Route> routes;
  int island = 0;
};

/// Cores and streams that share nothing with any others, so that a thread can run them alone.
struct IslandImage {
  /// Its results could depend on the order of its actors, so only one thread at a time runs it.
  bool needs_order = false;
};

/// What the sequence needs for a `ConfigureTask` or an `AwaitToken`.
struct ChannelOperation {
  int channel;
  const ir::ConfigureTask* task = nullptr;
  /// Set unless the task's numbers are computed by the sequence.
  std::optional<EncodedChain> chain = {};
};

/// A design as the machine loads it. It points into its own `design`, so it never moves.
struct Image {
  /// The most that the buffers of any design take in host memory.
  static constexpr std::int64_t max_memory_bytes = 16 << 20;

  explicit Image(ir::Design lowered) : design(std::move(lowered)) {}
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;

  /// "the fill of 'in'", "the DMA of 'in' on tile (0, 1)".
  std::string describe_channel(int id) const;
  const ir::Tile& tile_of_channel(int id) const { return design.tiles[channels[id].channel.tile]; }
  /// The position in `cores` of the core at the tile's place, or `ir::none`.
  int core_on(ir::TileId tile) const;
  /// The first task that the sequence has for a channel, or null.
  const ir::ConfigureTask* first_task_of(int channel) const;

  ir::Design design;
  /// What the device's compiler would refuse, in a design that can run here all the same. They are
  /// reported when the design is loaded, and are errors under `--strict`.
  std::vector<Diagnostic> warnings;

  /// Where each buffer lies in the machine's host memory. This is not its address on its tile.
  std::vector<std::int64_t> buffer_offsets;
  std::int64_t memory_bytes = 0;

  std::vector<Bytecode> cores;
  Bytecode sequence;
  std::vector<ChannelOperation> channel_operations;

  std::vector<ChannelImage> channels;
  std::vector<StreamImage> streams;

  /// Whether the sequence or a control packet writes registers that change what the array does.
  bool writes_registers = false;
  /// The columns and rows of the tiles whose memory and locks such writes can reach.
  std::set<std::pair<int, int>> reached_tiles;
  /// By column and row: the buffer that stands for a tile's memory outside its declared buffers.
  std::map<std::pair<int, int>, ir::BufferId> spare_memory;

  Uses uses;
  std::vector<IslandImage> islands;
  std::vector<int> island_of_core;
};

/// Runs every pass, and throws what the device's compiler would refuse.
std::shared_ptr<const Image> compile(const ir::Design& design);

/// The same, for an Image that `open_to_registers` may change later.
std::shared_ptr<Image> compile_configuration(const ir::Design& design);
/// The configuration with another sequence, which is lowered and has the configuration's ids. Every
/// buffer, lock, channel and core keeps its id, so one Machine can run both.
std::shared_ptr<const Image> compile_sequence(const Image& configuration, ir::Body sequence,
                                              Location where);
/// Whether what was found of the configuration's uses holds under an Image of `compile_sequence`.
bool covers(const Image& configuration, const Image& sequence);
/// Makes that so: the uses become unknown, and the sequence's further memory and locks are added.
void open_to_registers(Image& configuration, const Image& sequence);

// The last steps of `compile`.
void map_registers(Image& image);
void connect_streams(Image& image);
void find_uses(Image& image);
void find_islands(Image& image);

}  // namespace ironsand
