#include "compile/address_map.hpp"

#include <array>

#include "core/fail.hpp"

namespace ironsand {
namespace {

bool is_at(const ir::Tile& tile, TilePlace place) {
  return tile.column == place.column && tile.row == place.row;
}

}  // namespace

BufferByte memory_at_address(const Image& image, TilePlace tile, std::int64_t address,
                             std::int64_t bytes, Location where) {
  const ir::Design& design = image.design;
  const auto refuse = [&](const std::string& reason) {
    fail(Kind::out_of_bounds, where, "this reaches bytes {:#x} to {:#x} of tile ({}, {}), {}",
         address, address + bytes - 1, tile.column, tile.row, reason);
  };
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const ir::Buffer& buffer = design.buffers[id];
    if (!buffer.address || !is_at(design.tiles[buffer.tile], tile)) continue;
    const std::int64_t offset = address - *buffer.address;
    if (offset + bytes <= 0 || offset >= buffer.type.bytes()) continue;
    // A buffer that only reserves room is like any other memory.
    if (image.uses.declared_of_buffer(id).empty() && !buffer.initial_value) continue;
    if (offset >= 0 && offset + bytes <= buffer.type.bytes()) return {id, offset};
    refuse(fmt::format("which lie only partly in {}, at {:#x} to {:#x}", design.describe_buffer(id),
                       *buffer.address, *buffer.address + buffer.type.bytes() - 1));
  }
  const auto spare = image.spare_memory.find({tile.column, tile.row});
  if (spare == image.spare_memory.end() ||
      address + bytes > design.buffers[spare->second].type.bytes())
    refuse("which is past the end of its memory");
  return {spare->second, address};
}

int channel_at(const Image& image, TilePlace tile, Direction direction, int index) {
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    const ChannelImage& own = image.channels[id];
    if (own.kind == PortKind::dma && own.channel.direction == direction &&
        own.channel.index == index && is_at(image.tile_of_channel(id), tile))
      return id;
  }
  return ir::none;
}

int core_at(const ir::Design& design, TilePlace tile) {
  for (int id = 0; id < std::ssize(design.cores); ++id) {
    if (is_at(design.tiles[design.cores[id].tile], tile)) return id;
  }
  return ir::none;
}

int any_channel_at(const Image& image, TilePlace tile) {
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    if (is_at(image.tile_of_channel(id), tile)) return id;
  }
  return ir::none;
}

bool receives_trace(const ir::Design& design, TilePlace tile, Direction direction, int index) {
  for (const ir::ControlFlow& flow : design.control_flows) {
    for (const ir::SwitchPort& target : flow.targets) {
      if (flow.source.bundle == "Trace" && direction == Direction::receive &&
          target.channel == index && is_at(design.tiles[target.tile], tile))
        return true;
    }
  }
  return false;
}

bool carries_control_packets(const ir::ControlFlow& flow, const ir::SwitchPort& target) {
  return (flow.source.bundle == "DMA" && target.bundle == "TileControl") ||
         (flow.source.bundle == "TileControl" && target.bundle == "DMA");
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
