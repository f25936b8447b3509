#pragma once

// The context is the design of one `aie.device` while it is read, with the symbols that its bodies
// refer to. A symbol may be used before it is defined, so all are gathered before any body is read.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "design/ir.hpp"
#include "mlir/read/names.hpp"

namespace ironsand::mlir::reading {

/// A `func.func` or an `aie.bd_chain`.
struct Function {
  std::vector<Parameter> parameters;
  Location where;
  bool has_results = false;
  /// Without a body, it is a kernel.
  std::optional<Cursor> body = {};
  std::string object = {};
  /// The caller's own declaration of this kernel, which says where its code is.
  std::optional<Kernel> given = {};
  /// The kernels that stand for it. Calls may differ in their object or their pointers' types.
  std::vector<ir::KernelId> kernels = {};
  /// Its first kernel has a place in the table, but no call has said what its pointers point at.
  bool is_provisional = false;
};

struct Global {
  Type type;
  Tensor value;
};

/// What a task's symbol stands for: a fifo, or a `shim_dma_allocation`.
struct ShimTarget {
  ir::TaskTarget target;
  Direction direction;
  std::optional<Packet> packet = {};
};

template <class Item>
using BySymbol = std::map<std::string, Item, std::less<>>;

struct Context {
  /// Reads a symbol, and finds it in one of the tables below.
  template <class Item>
  static Item& find(BySymbol<Item>& table, Cursor& at, std::string_view noun) {
    const Cursor start = at;
    const auto found = table.find(at.symbol());
    if (found == table.end())
      start.fail(Kind::invalid, "no {} is called {:.60}", noun, start.peek());
    return found->second;
  }

  template <class Item>
  static void declare(BySymbol<Item>& table, const std::string& name, Item item,
                      const Statement& statement) {
    if (!table.emplace(name, std::move(item)).second)
      statement.refuse(Kind::invalid, "the name '{:.60}' is used twice", name);
  }

  /// The tile at a position, which is added if the text does not declare it.
  ir::TileId tile_at(int column, int row, Location where);
  /// Whether two requests are sure to be one tile.
  bool is_same_tile(ir::TileId a, ir::TileId b) const;
  /// The fifo's producer, or its consumer, on a tile.
  std::optional<ir::EndId> end_on(ir::FifoId fifo, bool is_producer, ir::TileId tile,
                                  const Cursor& at) const;
  /// Reads the symbol of a task or of a wait.
  ShimTarget shim_target(Cursor& at);
  /// The position of the parameter that an operation's `offset_parameter` names, or `ir::none`.
  int offset_parameter(Statement& op);

  ir::Design design;
  Names names = {};
  std::map<std::pair<int, int>, ir::TileId> tiles = {};
  BySymbol<ir::FifoId> fifos = {};
  BySymbol<ir::BufferId> buffers = {};
  BySymbol<ShimTarget> shim_ports = {};
  BySymbol<Function> functions = {}, chains = {};
  BySymbol<Global> globals = {};
  /// Positions in `Design::scratchpad`.
  BySymbol<int> scratchpad = {};
  BySymbol<ir::TraceUnit> traces = {};
  /// What the text calls the buffers that have no symbol.
  std::map<ir::BufferId, std::string_view> name_hints = {};
  /// Locks with no name, number or value, which is how a barrier is written.
  std::set<ir::LockId> bare_locks = {};
};

// These read small pieces that several operations of the `aie` and `aiex` dialects share.

Direction read_direction(Cursor& at);
/// `<pkt_type = 0, pkt_id = 2>`, with or without `#aie.packet_info`.
Packet read_packet(Cursor& at);
/// `[<size = 2, stride = 1>, ...]`
Dims read_dims(Cursor& at);
/// `[<const_pad_before = 1, const_pad_after = 1>, ...]`
std::vector<Pad> read_padding(Cursor& at);
/// `array<i32: 1, 2>`. Each is a 32-bit word, with or without a sign.
std::vector<int> read_dense_array(Cursor& at);
/// `<key = number, ...>`, with the keys in any order. One that is left out is 0.
std::vector<std::int64_t> read_fields(Cursor& at, std::initializer_list<std::string_view> keys);

}  // namespace ironsand::mlir::reading
