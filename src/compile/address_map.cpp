#include "compile/address_map.hpp"

#include <array>

namespace ironsand {
namespace {

bool is_at(const ir::Tile& tile, TilePlace place) {
  return tile.column == place.column && tile.row == place.row;
}

}  // namespace

std::optional<BufferByte> buffer_at_address(const ir::Design& design, TilePlace tile,
                                            std::int64_t address) {
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const ir::Buffer& buffer = design.buffers[id];
    if (!buffer.address || !is_at(design.tiles[buffer.tile], tile)) continue;
    const std::int64_t offset = address - *buffer.address;
    if (offset >= 0 && offset < buffer.type.bytes()) return BufferByte{id, offset};
  }
  return std::nullopt;
}

ir::LockId lock_with_number(const ir::Design& design, TilePlace tile, int number) {
  for (ir::LockId id = 0; id < std::ssize(design.locks); ++id) {
    if (design.locks[id].id == number && is_at(design.tiles[design.locks[id].tile], tile))
      return id;
  }
  return ir::none;
}

ir::LockId lock_seen_from_core(const ir::Design& design, const ir::Tile& core, unsigned number) {
  constexpr std::array<TilePlace, 4> sides = {{{0, -1}, {-1, 0}, {0, 1}, {0, 0}}};
  const auto per_tile = static_cast<unsigned>(limits_of(TileKind::core).locks);
  if (number >= sides.size() * per_tile) return ir::none;
  const TilePlace side = sides[number / per_tile];
  const ir::LockId id = lock_with_number(design, {*core.column + side.column, *core.row + side.row},
                                         static_cast<int>(number % per_tile));
  return id != ir::none && ir::can_reach(core, design.tiles[design.locks[id].tile]) ? id : ir::none;
}

}  // namespace ironsand
