#pragma once

// One IR holds both levels. Fifos and links say what moves; lowering adds the buffers, locks,
// chains and flows that move it, and keeps the fifos so that messages can speak of them.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "design/body.hpp"
#include "ironsand/design/event_trace.hpp"
#include "ironsand/design/kernel.hpp"

namespace ironsand::ir {

using ironsand::AllocationScheme;

/// A request until placement, which may put several memory or shim requests at one position.
struct Tile {
  TileKind kind;
  std::optional<int> column, row;
  Location where;
  AllocationScheme allocation = AllocationScheme::automatic;
  /// The header of the packets that carry this tile's tokens (`controller_id`).
  std::optional<Packet> controller = {};

  bool is_placed() const { return column && row; }
  /// Distinct for each position of a device.
  int position() const { return *column * Device::rows + *row; }
  /// "(0, 2)", with "?" for what is open.
  std::string text() const;
};

struct Buffer {
  std::string name;
  TileId tile;
  Type type;
  Location where;
  Tensor initial_value = {};
  bool is_parameter = false;
  std::optional<std::int64_t> address = {};
  EndId end = none;  ///< The fifo end that it was made for.
  /// The bank of its tile's memory that it must lie in (`mem_bank`).
  std::optional<int> bank = {};
};

struct Lock {
  enum class Role { plain, barrier, free_objects, full_objects };

  std::string name;
  TileId tile;
  Location where;
  int initial_value = 0;
  std::optional<int> id = {};
  Role role = Role::plain;
  EndId end = none;
};

/// How a core reaches the objects of a lowered fifo: it takes one lock to move on to the next
/// buffer, and gives the other when it leaves one.
struct Ring {
  std::vector<BufferId> buffers;
  LockId take = none, give = none;
  int units_per_object = 1;
};

struct FifoEnd {
  FifoId fifo = none;
  bool is_producer = false;
  TileId tile = none;
  int depth = 0;
  Dims dims = {};
  std::optional<int> channel = {};
  int link = none;
  Location where = Location::unknown();
  Ring ring = {};
};

struct Fifo {
  Type type;
  FifoOptions options;  ///< Its tile is in `delegate`.
  TileId delegate = none;
  std::optional<int> iteration_count;
  /// The producer, then the consumers.
  std::vector<EndId> ends;
  Location where;
  /// The word that padding is made of, when it is given whole and not as an element's value.
  std::optional<std::uint32_t> raw_pad_word = {};

  const std::string& name() const { return options.name; }
  EndId producer() const { return ends.front(); }
  /// The pad value, repeated across 32 bits.
  std::uint32_t pad_word() const;
};

/// A forward, a split (several targets) or a join (several sources).
struct Link {
  std::vector<EndId> sources, targets;
  std::vector<std::int64_t> offsets;
  TileId tile;
  Location where;
};

struct Core {
  std::string name;
  TileId tile;
  std::optional<std::int64_t> stack_bytes;
  Body body;
  Location where;
};

struct Port {
  TileId tile;
  PortKind kind;
  int channel;
};

struct Flow {
  Port source;
  std::vector<Port> targets;
  Location where;
  /// Set for a packet flow.
  std::optional<int> packet_id = {};
  bool keep_header = false;
  FifoId fifo = none;
  /// It is routed before the others (`priority_route`).
  bool has_priority = false;
};

/// Any port of a tile's switch, by its bundle's name in MLIR: "Trace", "TileControl", "South",
/// "DMA".
struct SwitchPort {
  TileId tile;
  std::string bundle;
  int channel;
};

/// A flow with an end that is neither a DMA nor a core. It carries a trace, tokens or control
/// packets, and not the design's data.
struct ControlFlow {
  SwitchPort source;
  std::vector<SwitchPort> targets;
  Location where;
  std::optional<int> packet_id = {};
  bool keep_header = false;
  bool has_priority = false;
};

/// A tile's stream switch, or a shim's multiplexer, as the user has set it by hand.
struct Switch {
  struct Port {
    std::string bundle;
    int channel;
  };
  struct Connection {
    Port source, target;
    Location where;
  };
  /// An arbiter, and one of its four selections (`aie.amsel`).
  struct Choice {
    int arbiter, selection;

    bool operator==(const Choice&) const = default;
  };
  /// The first rule of a port for which `id & mask == value` gives a packet its choice.
  struct Rule {
    Port source;
    int mask, value;
    Choice choice;
    Location where;
  };
  /// An output that takes the packets with any of these choices (`aie.masterset`).
  struct Output {
    Port target;
    std::vector<Choice> choices;
    bool keep_header;
    Location where;
  };

  TileId tile;
  bool is_multiplexer;
  Location where;
  std::vector<Connection> connections = {};
  std::vector<Rule> rules = {};
  std::vector<Output> outputs = {};
};

/// A number that the host sets between runs, without new instructions. It has one 32-bit word.
struct ScratchpadParameter {
  static constexpr int most = 32;
  /// The firmware clears so many low bits of a word that it copies to a worker, so the host stores
  /// such a value above them.
  static constexpr int cleared_bits = 2;

  std::string name;
  DType dtype;
  Location where;
  /// Transfers add it to their offsets. Otherwise workers read it.
  bool is_offset = false;
};

/// A chain that starts when the design is loaded.
struct Dma {
  Channel channel;
  Chain chain;
  Location where;
  EndId end = none;
};

struct ShimPort {
  std::string name;
  Channel channel;
  Location where;
  EndId end = none;
};

struct Cascade {
  TileId source, target;
  Location where;
};

struct TraceUnit {
  /// Numbered as the type of its packets.
  enum class Module { core, core_memory, shim, memory_tile };
  static constexpr int slots = 8;

  TileId tile;
  Module module;
  std::vector<TraceEvent> events;
};

/// What `enable_trace` asked for. It changes nothing in a run.
struct TraceRequest {
  std::int64_t bytes;
  int egress_column;
  bool reuse_output_buffer;
  std::vector<TraceUnit> units = {};
};

struct Module;

struct Design {
  Device device;
  std::string name;
  Location where;

  /// How many of a column's cores the placer may choose.
  int cores_per_column = Device::cores_per_column;

  std::vector<Tile> tiles = {};
  std::vector<Buffer> buffers = {};
  std::vector<Lock> locks = {};
  std::vector<Kernel> kernels = {};
  std::vector<Core> cores = {};
  std::vector<Cascade> cascades = {};

  std::vector<Fifo> fifos = {};
  std::vector<FifoEnd> ends = {};
  std::vector<Link> links = {};

  std::vector<Flow> flows = {};
  std::vector<Dma> dmas = {};
  std::vector<ShimPort> shim_ports = {};

  Body sequence = {};
  Location sequence_where = Location::unknown();

  std::optional<TraceRequest> trace = {};
  std::vector<ControlFlow> control_flows = {};
  std::vector<Switch> switches = {};
  /// Every device of a module has the same.
  std::vector<ScratchpadParameter> scratchpad = {};
  /// The devices that the sequence can load. A device inside a module has none of its own.
  std::shared_ptr<const Module> module = {};

  const Fifo& fifo_of(EndId end) const { return fifos[ends[end].fifo]; }
  const Tile& tile_of(EndId end) const { return tiles[ends[end].tile]; }
  /// The type of the objects at an end.
  const Type& type_of(EndId end) const;
  bool is_stream_port(EndId end) const;
  /// Whether the ends' depths are taken as they stand, rather than as one figure for the fifo.
  bool has_depth_list(const Fifo& fifo) const;
  /// The worker at the tile's position, or null.
  const Core* core_on(TileId tile) const;

  // For messages.
  std::string describe(const Core& core) const;    ///< "worker 'copy' on tile (0, 2)"
  std::string describe_buffer(BufferId id) const;  ///< "buffer 'table'", "an object of 'in'"
  std::string describe_lock(LockId id) const;
  std::string describe(const Channel& channel) const;
};

/// Whether a core, or a memory tile's DMA, at `user` can reach the memory and locks of `owner`.
bool can_reach(const Tile& user, const Tile& owner);

}  // namespace ironsand::ir
