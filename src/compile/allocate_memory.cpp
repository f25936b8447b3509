#include <algorithm>
#include <map>

#include "compile/passes.hpp"
#include "core/allocate.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

constexpr std::int64_t buffer_alignment = 32;

struct TileMemory {
  ir::TileId tile;
  std::int64_t stack = 0;
  std::vector<ir::BufferId> buffers = {};
};

/// What a tile's buffers need if every fifo object is cut to `1 / divisor`.
std::int64_t bytes_needed(const ir::Design& design, const TileMemory& memory, int divisor) {
  std::int64_t total = round_up(memory.stack, buffer_alignment);
  for (const ir::BufferId id : memory.buffers) {
    const ir::Buffer& buffer = design.buffers[id];
    total += round_up(ceil_div(buffer.type.bytes(), buffer.end != ir::none ? divisor : 1),
                      buffer_alignment);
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
  std::map<ir::EndId, std::int64_t> objects;
  for (const ir::BufferId id : memory.buffers) ++objects[design.buffers[id].end];
  for (const ir::BufferId id : memory.buffers) {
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

void lay_out(ir::Design& design, TileMemory& memory) {
  const std::int64_t capacity = limits_of(design.tiles[memory.tile].kind).memory_bytes;
  if (memory.stack >= capacity && memory.stack > 0) throw Error(out_of_memory(design, memory));
  std::ranges::stable_sort(memory.buffers, {}, [&](ir::BufferId id) {
    return std::pair(!design.buffers[id].address, -design.buffers[id].type.bytes());
  });
  std::map<std::int64_t, std::int64_t> taken = {{0, memory.stack}};  // Start to end.
  for (const ir::BufferId id : memory.buffers) {
    ir::Buffer& buffer = design.buffers[id];
    const std::int64_t bytes = buffer.type.bytes();
    std::int64_t address = buffer.address.value_or(0);
    for (const auto& [start, end] : taken) {
      if (address < end && start - bytes < address) address = round_up(end, buffer_alignment);
    }
    if (buffer.address && (address != *buffer.address || address < 0 || address % 4 != 0 ||
                           address > capacity - bytes)) {
      fail(Kind::memory, buffer.where,
           "{} cannot be at address {:#x}: it must be aligned, inside the tile, and clear of the "
           "stack and of other buffers",
           design.describe_buffer(id), *buffer.address);
    }
    if (address + bytes > capacity) throw Error(out_of_memory(design, memory));
    buffer.address = address;
    taken[address] = address + bytes;
  }
}

}  // namespace

void allocate_memory(ir::Design& design) {
  std::map<int, TileMemory> tiles;
  const auto memory_of = [&](ir::TileId id) -> TileMemory& {
    return tiles.try_emplace(design.tiles[id].position(), TileMemory{id}).first->second;
  };
  for (const ir::Core& core : design.cores) {
    memory_of(core.tile).stack = core.stack_bytes.value_or(default_stack_bytes);
  }
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    memory_of(design.buffers[id].tile).buffers.push_back(id);
  }
  for (auto& [position, memory] : tiles) lay_out(design, memory);
}

}  // namespace ironsand
