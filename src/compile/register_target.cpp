#include "compile/register_target.hpp"

#include <array>
#include <optional>

#include "core/fail.hpp"
#include "design/registers.hpp"

namespace ironsand {
namespace {

struct RegisterBlock {
  TileKind kind;
  std::int64_t first, end;
  /// Empty if writing it changes nothing.
  std::string_view unsupported = {};
};

constexpr auto other_registers = std::to_array<RegisterBlock>({
    // Performance counters, timers, events and the trace unit.
    {TileKind::core, 0x11000, 0x12000},
    {TileKind::core, 0x14000, 0x15000},
    {TileKind::core, 0x31500, 0x31600},
    {TileKind::core, 0x34000, 0x35000},
    {TileKind::memory, 0x91000, 0x92000},
    {TileKind::memory, 0x94000, 0x95000},
    {TileKind::shim, 0x31000, 0x32000},
    {TileKind::shim, 0x34000, 0x35000},
    // Which of a switch's ports raise events.
    {TileKind::core, 0x3FF00, 0x3FF08},
    {TileKind::memory, 0xB0F00, 0xB0F08},
    {TileKind::shim, 0x3FF00, 0x3FF08},
    // Which of a memory tile's channels raise events.
    {TileKind::memory, 0xA06A0, 0xA06A4},
    {TileKind::core, 0x20000, 0x24000, "program memory"},
    {TileKind::core, 0x3F000, 0x3FF00, "stream switch"},
    {TileKind::memory, 0xB0000, 0xB0F00, "stream switch"},
    {TileKind::shim, 0x3F000, 0x3FF00, "stream switch"},
    {TileKind::shim, 0x1F000, 0x1F008, "stream multiplexer"},
});

TileKind kind_of_tile(const ir::Design& design, TilePlace tile, Location where) {
  if (!design.device.contains(tile.column, tile.row)) {
    fail(Kind::placement, where, "this writes a register of tile ({}, {}), which {} does not have",
         tile.column, tile.row, design.device.name());
  }
  return Device::kind_of_row(tile.row);
}

/// Which of `count` things, `step` bytes apart from `first` on, the offset lies in, and where.
std::optional<std::pair<int, int>> entry_at(std::int64_t offset, std::int64_t first,
                                            std::int64_t step, int count) {
  if (offset < first || offset >= first + step * count) return std::nullopt;
  return std::pair(static_cast<int>((offset - first) / step),
                   static_cast<int>((offset - first) % step));
}

}  // namespace

RegisterTarget register_target(const ir::Design& design, const ir::RegisterAddress& at,
                               std::int64_t words, Location where) {
  using Map = ir::RegisterMap;
  const std::int64_t offset = at.offset + 4 * words;
  if (offset % 4 != 0) reject(where, "a register's address is a multiple of 4, not {:#x}", offset);
  if (at.buffer != ir::none) {
    const ir::Buffer& buffer = design.buffers[at.buffer];
    if (offset + 4 > buffer.type.bytes()) {
      fail(Kind::out_of_bounds, where, "this writes word {} of {}, which has {} bytes", offset / 4,
           design.describe_buffer(at.buffer), buffer.type.bytes());
    }
    const ir::Tile& owner = design.tiles[buffer.tile];
    return MemoryWord{{*owner.column, *owner.row}, buffer.address.value_or(0) + offset};
  }

  const TilePlace tile{at.column, at.row};
  const TileKind kind = kind_of_tile(design, tile, where);
  const TileLimits& limits = limits_of(kind);
  const Map& map = ir::registers_of(kind);
  if (offset < limits.memory_bytes) return MemoryWord{tile, offset};
  if (const auto entry =
          entry_at(offset, map.descriptors, Map::descriptor_step, limits.descriptors)) {
    if (entry->second / 4 >= map.descriptor_words) return InertRegister{};
    return DescriptorWord{tile, entry->first, entry->second / 4};
  }
  if (const auto entry = entry_at(offset, map.locks, Map::lock_step, limits.locks);
      entry && entry->second == 0)
    return LockValue{tile, entry->first};
  for (const Direction direction : {Direction::receive, Direction::send}) {
    if (const auto entry = entry_at(offset, map.channels[static_cast<int>(direction)],
                                    Map::channel_step, limits.dma_channels))
      return ChannelRegister{tile, direction, entry->first, entry->second != 0};
  }
  if (kind == TileKind::core && offset == Map::core_control) return CoreControl{tile};

  std::string_view name = "register";
  for (const RegisterBlock& block : other_registers) {
    if (block.kind != kind || offset < block.first || offset >= block.end) continue;
    if (block.unsupported.empty()) return InertRegister{};
    name = block.unsupported;
  }
  fail(Kind::unsupported, where, "writing the {} at {:#x} of {} ({}, {})", name, offset,
       name_of(kind), tile.column, tile.row);
}

ChannelRegister queue_of(const ir::Design& design, const ir::PushQueue& op, Location where) {
  const TilePlace tile{op.column, op.row};
  const TileKind kind = kind_of_tile(design, tile, where);
  if (op.channel < 0 || op.channel >= limits_of(kind).dma_channels) {
    fail(Kind::channels, where, "a {} has channels 0 to {}, and this pushes onto channel {}",
         name_of(kind), limits_of(kind).dma_channels - 1, op.channel);
  }
  return {tile, op.direction, op.channel, true};
}

}  // namespace ironsand
