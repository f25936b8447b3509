#include <algorithm>
#include <map>

#include "compile/declaration_order.hpp"
#include "compile/memory_layout.hpp"
#include "compile/passes.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"
#include "device/tile_details.hpp"

namespace ironsand {
namespace {

struct TileMemory {
  ir::TileId tile;
  std::int64_t stack = 0;
  ir::AllocationScheme scheme = ir::AllocationScheme::automatic;
  std::vector<ir::BufferId> buffers = {};
};

/// What a tile's buffers need if every fifo object is cut to `1 / divisor`.
std::int64_t bytes_needed(const ir::Design& design, const TileMemory& memory, int divisor) {
  const std::int64_t alignment = buffer_alignment(design.tiles[memory.tile].kind);
  std::int64_t total = round_up(memory.stack, alignment);
  for (const ir::BufferId id : memory.buffers) {
    const ir::Buffer& buffer = design.buffers[id];
    total +=
        round_up(ceil_div(buffer.type.bytes(), buffer.end != ir::none ? divisor : 1), alignment);
  }
  return total;
}

std::string cure_for_memory(const ir::Design& design, const TileMemory& memory,
                            std::int64_t capacity) {
  for (int divisor = 2; divisor <= 1 << 20; divisor *= 2) {
    const std::int64_t needed = bytes_needed(design, memory, divisor);
    if (needed <= capacity) {
      return fmt::format("fifo objects of 1/{} the size would fit, in {} bytes", divisor, needed);
    }
  }
  return "its buffers and stack alone are too large; shrink them, or stream a buffer through a "
         "fifo";
}

Diagnostic out_of_memory(const ir::Design& design, const TileMemory& memory) {
  const ir::Tile& tile = design.tiles[memory.tile];
  const ir::Core* core = design.core_on(memory.tile);
  const std::int64_t capacity = limits_of(tile.kind).memory_bytes;
  Diagnostic error{Kind::memory, core != nullptr ? core->where : tile.where,
                   fmt::format("{} needs {} bytes, and a {} has {}",
                               core != nullptr ? design.describe(*core) : "tile " + tile.text(),
                               bytes_needed(design, memory, 1), name_of(tile.kind), capacity)};
  std::vector<ir::BufferId> largest_first = memory.buffers;
  std::ranges::sort(largest_first, {}, [&](ir::BufferId id) {
    return std::pair(-design.buffers[id].type.bytes(), id);
  });
  std::map<ir::EndId, std::int64_t> objects;
  for (const ir::BufferId id : largest_first) ++objects[design.buffers[id].end];
  for (const ir::BufferId id : largest_first) {
    const ir::Buffer& buffer = design.buffers[id];
    const std::int64_t bytes = buffer.type.bytes();
    if (buffer.end == ir::none) {
      error.notes.push_back(
          {buffer.where, fmt::format("{} takes {} bytes", design.describe_buffer(id), bytes)});
    } else if (const std::int64_t count = std::exchange(objects[buffer.end], 0)) {
      error.notes.push_back(
          {buffer.where,
           fmt::format("fifo '{}' takes {} bytes: {} of {}", design.fifo_of(buffer.end).name(),
                       count * bytes, counted(count, "object"), buffer.type.text())});
    }
  }
  if (core != nullptr)
    error.notes.push_back({core->where, fmt::format("the stack takes {} bytes", memory.stack)});
  error.notes.push_back({error.where, cure_for_memory(design, memory, capacity)});
  return error;
}

MemoryRequest request_of(const ir::Design& design, const TileMemory& memory) {
  MemoryRequest request{design.tiles[memory.tile].kind, memory.scheme, memory.stack};
  request.blocks.reserve(memory.buffers.size());
  for (const ir::BufferId id : memory.buffers) {
    const ir::Buffer& buffer = design.buffers[id];
    request.blocks.push_back({buffer.type.bytes(), buffer.address, buffer.bank});
  }
  return request;
}

/// The smallest change that makes the device's compiler accept the tile. Each is tried first.
std::string cure_for_layout(MemoryRequest request, const LayoutFault& fault) {
  const auto is_accepted = [](const MemoryRequest& changed) {
    return !lay_out_as_device(changed).fault;
  };
  const auto is_accepted_in_sequence = [&](MemoryRequest changed) {
    changed.scheme = ir::AllocationScheme::sequential;
    return is_accepted(changed);
  };
  constexpr std::string_view in_sequence = "give the tile allocation_scheme='basic-sequential'";
  if (fault.cause == LayoutFault::Cause::misaligned) {
    MemoryRequest moved = request;
    auto& address = moved.blocks[fault.block].address;
    address = round_up(address.value_or(0), buffer_alignment(request.kind));
    if (is_accepted(moved)) return fmt::format("put it at address {:#x}", *address);
  }
  if (is_accepted_in_sequence(request)) return std::string(in_sequence);
  for (MemoryRequest::Block& block : request.blocks) block = {block.bytes};
  constexpr std::string_view unfixed = "leave the addresses of this tile's buffers to the compiler";
  if (is_accepted(request)) return std::string(unfixed);
  if (is_accepted_in_sequence(request)) return fmt::format("{}, and {}", unfixed, in_sequence);
  return "make the buffers or the stack smaller";
}

/// The warning for buffers that fit their tile, but not as the device's compiler arranges them.
Diagnostic refused_layout(const ir::Design& design, const TileMemory& memory,
                          const MemoryRequest& request, const MemoryLayout& layout) {
  using enum LayoutFault::Cause;
  const LayoutFault& fault = *layout.fault;
  const ir::Tile& tile = design.tiles[memory.tile];
  const ir::Core* core = design.core_on(memory.tile);
  const Location owner = core != nullptr ? core->where : tile.where;
  const auto name = [&](int block) { return design.describe_buffer(memory.buffers[block]); };
  const auto where = [&](int block) { return design.buffers[memory.buffers[block]].where; };
  const auto placed = [&](int block) {
    return fmt::format("{} at address {:#x} of tile {}", name(block), layout.addresses[block],
                       tile.text());
  };
  Diagnostic warning{Kind::memory, fault.block == ir::none ? owner : where(fault.block), ""};
  switch (fault.cause) {
    case misaligned:
      warning.message = fmt::format("the device's compiler refuses {}: it must be a multiple of {}",
                                    placed(fault.block), buffer_alignment(tile.kind));
      break;
    case inside_stack:
      warning.where = owner;
      warning.message = fmt::format(
          "the device's compiler puts {}, inside the stack of {} bytes, and then refuses it",
          placed(fault.block), memory.stack);
      warning.notes.push_back(
          {where(fault.block),
           fmt::format("it assumes that the stack ends in the first bank, of {} "
                       "bytes",
                       request.bank_bytes())});
      break;
    case overlaps_other:
      warning.message = fmt::format("the device's compiler puts {}, inside {}, and then refuses it",
                                    placed(fault.block), name(fault.other));
      warning.notes.push_back(
          {where(fault.other), fmt::format("{} runs past the end of its bank, of {} bytes",
                                           name(fault.other), request.bank_bytes())});
      break;
    case outside_memory:
      warning.message = fmt::format(
          "the device's compiler puts {}, where its {} bytes do not fit: it does not go back to "
          "fill the gap below a buffer with a fixed address",
          placed(fault.block), request.blocks[fault.block].bytes);
      break;
    case fits_no_bank:
      warning.message = fmt::format(
          "tile {} asks for bank-aware allocation, and no bank of {} bytes has room for the {} of "
          "{}",
          tile.text(), request.bank_bytes(), request.blocks[fault.block].bytes, name(fault.block));
      break;
    case crosses_bank:
    case stack_over_bank:
      warning.message = fmt::format(
          "tile {} asks for bank-aware allocation, and {} runs past the end of its bank, of {} "
          "bytes",
          tile.text(), fault.block == ir::none ? "the stack" : name(fault.block),
          request.bank_bytes());
  }
  warning.notes.push_back({owner, cure_for_layout(request, fault)});
  return warning;
}

void lay_out(ir::Design& design, const TileMemory& memory, std::vector<Diagnostic>& warnings) {
  const MemoryRequest request = request_of(design, memory);
  if (memory.stack >= request.capacity() && memory.stack > 0) {
    throw Error(out_of_memory(design, memory));
  }
  MemoryLayout layout = lay_out_as_device(request);
  if (layout.fault) {
    MemoryLayout packed = lay_out_first_fit(request);
    if (packed.fault) {
      const ir::BufferId id = memory.buffers[packed.fault->block];
      const ir::Buffer& buffer = design.buffers[id];
      if (!buffer.address) throw Error(out_of_memory(design, memory));
      fail(Kind::memory, buffer.where,
           "{} cannot be at address {:#x}: it must be aligned, inside the tile, and clear of the "
           "stack and of other buffers",
           design.describe_buffer(id), *buffer.address);
    }
    warnings.push_back(refused_layout(design, memory, request, layout));
    layout = std::move(packed);
  }
  for (std::size_t i = 0; i < memory.buffers.size(); ++i) {
    design.buffers[memory.buffers[i]].address = layout.addresses[i];
  }
}

}  // namespace

void allocate_memory(ir::Design& design, std::vector<Diagnostic>& warnings) {
  std::map<int, TileMemory> tiles;
  const auto memory_of = [&](ir::TileId id) -> TileMemory& {
    return tiles.try_emplace(design.tiles[id].position(), TileMemory{id}).first->second;
  };
  for (const ir::Core& core : design.cores) {
    memory_of(core.tile).stack = core.stack_bytes.value_or(default_stack_bytes);
  }
  for (auto& [position, buffers] : declared_on_each_tile(design, design.buffers)) {
    const ir::TileId tile = design.buffers[buffers.front()].tile;
    memory_of(tile).buffers = std::move(buffers);
  }
  for (const ir::Tile& tile : design.tiles) {
    if (tile.allocation == ir::AllocationScheme::automatic) continue;
    const auto used = tiles.find(tile.position());
    if (used != tiles.end()) used->second.scheme = tile.allocation;
  }
  for (const auto& [position, memory] : tiles) lay_out(design, memory, warnings);
}

}  // namespace ironsand
