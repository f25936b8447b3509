#include "mlir/read/context.hpp"

#include <array>

namespace ironsand::mlir::reading {
namespace {

/// A list may be wrapped, as in `#aie<bd_pad_layout_array[...]>`.
template <class Read>
void read_layouts(Cursor& at, const Read& read) {
  const bool is_wrapped = at.accept("#aie");
  if (is_wrapped) {
    at.expect("<");
    at.keyword();
  }
  at.group("[").each(read);
  if (is_wrapped) at.expect(">");
}

}  // namespace

ir::TileId Context::tile_at(int column, int row, Location where) {
  const auto [entry, is_new] = tiles.try_emplace({column, row}, std::ssize(design.tiles));
  if (is_new) design.tiles.push_back({Device::kind_of_row(row), column, row, where});
  return entry->second;
}

bool Context::is_same_tile(ir::TileId a, ir::TileId b) const {
  const ir::Tile &first = design.tiles[a], &second = design.tiles[b];
  return a == b || (first.is_placed() && first.column == second.column && first.row == second.row);
}

std::optional<ir::EndId> Context::end_on(ir::FifoId fifo, bool is_producer, ir::TileId tile,
                                         const Cursor& at) const {
  const std::vector<ir::EndId>& ends = design.fifos[fifo].ends;
  at.source().charge(at.token(), std::ssize(ends));
  std::optional<ir::EndId> found;
  for (const ir::EndId id : ends) {
    const ir::FifoEnd& end = design.ends[id];
    if (end.is_producer != is_producer || end.link != ir::none) continue;
    if (end.tile == tile) return id;
    if (!found && is_same_tile(end.tile, tile)) found = id;
  }
  return found;
}

ShimTarget Context::shim_target(Cursor& at) {
  const Cursor start = at;
  std::string name = at.symbol();
  if (const auto port = shim_ports.find(name); port != shim_ports.end()) return port->second;
  // The device's compiler gives a fifo's shim channel this name, and text may use it already.
  constexpr std::string_view suffix = "_shim_alloc";
  if (!fifos.contains(name) && name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  const auto fifo = fifos.find(name);
  if (fifo == fifos.end())
    start.fail(Kind::invalid, "no fifo or shim port is called {:.60}", start.peek());
  const std::vector<ir::EndId>& ends = design.fifos[fifo->second].ends;
  at.source().charge(at.token(), std::ssize(ends));
  for (const ir::EndId end : ends) {
    if (design.tile_of(end).kind == TileKind::shim)
      return {{.end = end, .name = name},
              design.ends[end].is_producer ? Direction::send : Direction::receive};
  }
  start.fail(Kind::invalid, "fifo '{:.60}' has no end on a shim tile", name);
}

int Context::offset_parameter(Statement& op) {
  auto name = op.attribute("offset_parameter");
  if (!name) return ir::none;
  const int position = find(scratchpad, *name, "scratchpad parameter");
  design.scratchpad[position].is_offset = true;
  return position;
}

Direction read_direction(Cursor& at) {
  constexpr std::array<std::string_view, 2> names = {"S2MM", "MM2S"};
  return static_cast<Direction>(at.choice(names));
}

std::vector<std::int64_t> read_fields(Cursor& at, std::initializer_list<std::string_view> keys) {
  std::vector<std::int64_t> numbers(keys.size());
  if (at.is(TokenKind::attribute)) at.skip();
  at.expect("<");
  for (bool more = true; more; more = at.accept(",")) {
    const int position = at.choice({keys.begin(), keys.size()});
    at.expect("=");
    numbers[position] = at.small();
  }
  at.expect(">");
  return numbers;
}

std::vector<int> read_dense_array(Cursor& at) {
  at.expect("array");
  at.expect("<");
  at.number_type();
  std::vector<int> numbers;
  for (bool more = at.accept(":"); more; more = at.accept(","))
    numbers.push_back(static_cast<int>(at.literal(DType::i32).integer));
  at.expect(">");
  return numbers;
}

Packet read_packet(Cursor& at) {
  const auto numbers = read_fields(at, {"pkt_id", "pkt_type"});
  return {.id = static_cast<int>(numbers[0]), .type = static_cast<int>(numbers[1])};
}

Dims read_dims(Cursor& at) {
  Dims dims;
  read_layouts(at, [&](Cursor& item) {
    const auto numbers = read_fields(item, {"size", "stride"});
    dims.push_back({numbers[0], numbers[1]});
  });
  return dims;
}

std::vector<Pad> read_padding(Cursor& at) {
  std::vector<Pad> padding;
  read_layouts(at, [&](Cursor& item) {
    const auto numbers = read_fields(item, {"const_pad_before", "const_pad_after"});
    padding.push_back({numbers[0], numbers[1]});
  });
  return padding;
}

}  // namespace ironsand::mlir::reading
