#include "design/registers.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/fail.hpp"

namespace ironsand::ir {
namespace {

constexpr int column_shift = 25, row_shift = 20;

// By `TileKind`.
constexpr std::array<RegisterMap, 3> register_maps = {{
    {0x1D000, 6, {0x1DE00, 0x1DE10}, 0x1F000},
    {0xA0000, 8, {0xA0600, 0xA0630}, 0xC0000},
    {0x1D000, 8, {0x1D200, 0x1D210}, 0x14000},
}};

// Lengths and strides count 32-bit words, and a stride is stored less one. `buffer_offset` counts
// words too, except on a shim, where it counts bytes.
constexpr auto core_fields = std::to_array<DescriptorField>({
    {"buffer_length", 0, 0, 14},  {"buffer_offset", 0, 14, 14},    {"packet_type", 1, 16, 3},
    {"packet_id", 1, 19, 5},      {"out_of_order_id", 1, 24, 6},   {"enable_packet", 1, 30, 1},
    {"d0_stride", 2, 0, 13},      {"d1_stride", 2, 13, 13},        {"d2_stride", 3, 0, 13},
    {"d0_size", 3, 13, 8},        {"d1_size", 3, 21, 8},           {"iteration_stride", 4, 0, 13},
    {"iteration_size", 4, 13, 6}, {"iteration_current", 4, 19, 6}, {"lock_acq_id", 5, 0, 4},
    {"lock_acq_val", 5, 5, 7},    {"lock_acq_enable", 5, 12, 1},   {"lock_rel_id", 5, 13, 4},
    {"lock_rel_val", 5, 18, 7},   {"valid_bd", 5, 25, 1},          {"use_next_bd", 5, 26, 1},
    {"next_bd", 5, 27, 4},
});

constexpr auto memory_fields = std::to_array<DescriptorField>({
    {"buffer_length", 0, 0, 17},    {"out_of_order_id", 0, 17, 6}, {"packet_id", 0, 23, 5},
    {"packet_type", 0, 28, 3},      {"enable_packet", 0, 31, 1},   {"buffer_offset", 1, 0, 19},
    {"use_next_bd", 1, 19, 1},      {"next_bd", 1, 20, 6},         {"d0_zero_before", 1, 26, 6},
    {"d0_stride", 2, 0, 17},        {"d0_size", 2, 17, 10},        {"d1_stride", 3, 0, 17},
    {"d1_size", 3, 17, 10},         {"d1_zero_before", 3, 27, 5},  {"d2_stride", 4, 0, 17},
    {"d2_size", 4, 17, 10},         {"d2_zero_before", 4, 27, 4},  {"d3_stride", 5, 0, 17},
    {"d0_zero_after", 5, 17, 6},    {"d1_zero_after", 5, 23, 5},   {"d2_zero_after", 5, 28, 4},
    {"iteration_stride", 6, 0, 17}, {"iteration_size", 6, 17, 6},  {"iteration_current", 6, 23, 6},
    {"lock_acq_id", 7, 0, 8},       {"lock_acq_val", 7, 8, 7},     {"lock_acq_enable", 7, 15, 1},
    {"lock_rel_id", 7, 16, 8},      {"lock_rel_val", 7, 24, 7},    {"valid_bd", 7, 31, 1},
});

constexpr auto shim_fields = std::to_array<DescriptorField>({
    {"buffer_length", 0, 0, 32},   {"buffer_offset", 1, 0, 32},
    {"packet_type", 2, 16, 3},     {"packet_id", 2, 19, 5},
    {"out_of_order_id", 2, 24, 6}, {"enable_packet", 2, 30, 1},
    {"d0_stride", 3, 0, 20},       {"d0_size", 3, 20, 10},
    {"d1_stride", 4, 0, 20},       {"d1_size", 4, 20, 10},
    {"burst_length", 4, 30, 2},    {"d2_stride", 5, 0, 20},
    {"cache", 5, 24, 4},           {"iteration_stride", 6, 0, 20},
    {"iteration_size", 6, 20, 6},  {"iteration_current", 6, 26, 6},
    {"lock_acq_id", 7, 0, 4},      {"lock_acq_val", 7, 5, 7},
    {"lock_acq_enable", 7, 12, 1}, {"lock_rel_id", 7, 13, 4},
    {"lock_rel_val", 7, 18, 7},    {"valid_bd", 7, 25, 1},
    {"use_next_bd", 7, 26, 1},     {"next_bd", 7, 27, 4},
});

bool has_field(std::span<const DescriptorField> fields, std::string_view name) {
  return std::ranges::find(fields, name, &DescriptorField::name) != fields.end();
}

/// The field holds n for a burst of `64 << n` bytes.
std::int64_t burst_code(const Device& device, std::int64_t bytes, Location where) {
  const std::int64_t longest = device.architecture() == Architecture::aie2 ? 256 : 512;
  const auto length = static_cast<std::uint64_t>(bytes == 0 ? longest : bytes);
  if (!std::has_single_bit(length) || length < 64 || std::cmp_greater(length, longest))
    fail(Kind::descriptor, where, "a burst on {} is a power of two from 64 to {} bytes, not {}",
         device.name(), longest, bytes);
  return std::countr_zero(length / 64);
}

ResetWrites reset_writes(const Tile& tile, std::uint32_t offset, Location where) {
  if (!tile.is_placed()) fail(Kind::unsupported, where, "a reset of a tile whose position is open");
  const RegisterAddress at{*tile.column, *tile.row, offset};
  return {{{at, {RegisterMap::reset_bit}, {RegisterMap::reset_bit}},
           {at, {0}, {RegisterMap::reset_bit}}}};
}

}  // namespace

const RegisterMap& registers_of(TileKind kind) {
  return register_maps[static_cast<std::size_t>(kind)];
}

std::span<const DescriptorField> descriptor_fields(TileKind kind) {
  if (kind == TileKind::core) return core_fields;
  if (kind == TileKind::memory) return memory_fields;
  return shim_fields;
}

RegisterAddress register_address(std::uint32_t address, std::optional<int> column,
                                 std::optional<int> row) {
  const std::uint32_t offset = address % (1U << row_shift);
  if (column && row) return {*column, *row, offset};
  return {static_cast<int>(address >> column_shift),
          static_cast<int>(address % (1U << column_shift) >> row_shift), offset};
}

std::uint32_t absolute_address(const RegisterAddress& at) {
  return static_cast<std::uint32_t>(at.column) << column_shift |
         static_cast<std::uint32_t>(at.row) << row_shift | at.offset;
}

WriteBlock write_descriptor(const Device& device,
                            const std::map<std::string, std::int64_t, std::less<>>& attributes,
                            Location where) {
  const auto given = [&](std::string_view name) {
    const auto found = attributes.find(name);
    return found == attributes.end() ? 0 : found->second;
  };
  const std::int64_t column = given("column"), row = given("row"), number = given("bd_id");
  if (column < 0 || column >= device.columns() || row < 0 || row >= Device::rows)
    fail(Kind::placement, where, "{} has no tile ({}, {})", device.name(), column, row);
  const TileKind kind = Device::kind_of_row(static_cast<int>(row));
  if (number < 0 || number >= limits_of(kind).descriptors) {
    fail(Kind::descriptor, where, "a {} has descriptors 0 to {}, so there is no bd_id {}",
         name_of(kind), limits_of(kind).descriptors - 1, number);
  }
  for (const auto& [name, value] : attributes) {
    // Older programs give `ddr_id` and `column_num`, which the device's compiler no longer reads.
    if (name == "column" || name == "row" || name == "bd_id" || name == "ddr_id" ||
        name == "column_num")
      continue;
    if (!has_field(memory_fields, name) && !has_field(shim_fields, name))
      reject(where, "a descriptor has no field '{}'", name);
    if (value != 0 && name.find("_zero_") != std::string::npos && kind != TileKind::memory)
      fail(Kind::descriptor, where, "only a memory tile can pad, and this sets {}", name);
  }

  const RegisterMap& map = registers_of(kind);
  WriteBlock block{
      {static_cast<int>(column), static_cast<int>(row),
       map.descriptors + static_cast<std::uint32_t>(number) * RegisterMap::descriptor_step},
      std::vector<std::uint32_t>(map.descriptor_words)};
  for (const DescriptorField& field : descriptor_fields(kind)) {
    std::int64_t value = given(field.name);
    // The device's compiler takes a core tile's offset in bytes, and writes no fourth dimension.
    if (field.name == "buffer_offset" && kind == TileKind::core) value /= 4;
    if (field.name == "d2_size" || field.name == "d3_stride") value = 0;
    if (field.name == "burst_length") value = burst_code(device, value, where);
    if (field.name == "cache") value = 2;
    block.words[field.word] |= (static_cast<std::uint32_t>(value) & field.mask()) << field.shift;
  }
  return block;
}

ResetWrites core_reset(const Design& design, TileId tile, Location where) {
  if (design.tiles[tile].kind != TileKind::core)
    reject(where, "only a core tile has a core to reset");
  return reset_writes(design.tiles[tile], RegisterMap::core_control, where);
}

ResetWrites channel_reset(const Design& design, const Channel& channel, Location where) {
  const Tile& tile = design.tiles[channel.tile];
  if (tile.kind == TileKind::shim || channel.index < 0 ||
      channel.index >= limits_of(tile.kind).dma_channels)
    reject(where, "a {} has no channel {} that can be reset", name_of(tile.kind), channel.index);
  const std::uint32_t first = registers_of(tile.kind).channels[static_cast<int>(channel.direction)];
  return reset_writes(tile, first + channel.index * RegisterMap::channel_step, where);
}

}  // namespace ironsand::ir
