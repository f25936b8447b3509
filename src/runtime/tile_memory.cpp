#include "runtime/tile_memory.hpp"

#include <algorithm>

namespace ironsand {
namespace {

struct PlacedBuffer {
  ir::BufferId id;
  std::pair<int, int> tile;
  std::int64_t begin, end;
};

/// A tile's spare memory comes before the buffers that lie over it.
std::vector<PlacedBuffer> placed_buffers(const Image& image) {
  const ir::Design& design = image.design;
  std::vector<PlacedBuffer> placed;
  placed.reserve(image.spare_memory.size());
  for (const auto& [tile, id] : image.spare_memory)
    placed.push_back({id, tile, 0, design.buffers[id].type.bytes()});
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const ir::Buffer& buffer = design.buffers[id];
    const std::pair tile(*design.tiles[buffer.tile].column, *design.tiles[buffer.tile].row);
    // Registers reach a buffer that only reserves room as a part of the spare memory.
    const bool is_spare = image.spare_memory.contains(tile) && !buffer.initial_value &&
                          image.uses.declared_of_buffer(id).empty();
    if (buffer.address.value_or(-1) >= 0 && !is_spare)
      placed.push_back({id, tile, *buffer.address, *buffer.address + buffer.type.bytes()});
  }
  return placed;
}

}  // namespace

void TileMemory::save(const Image& image, const std::byte* memory) {
  for (const auto& [id, place, begin, end] : placed_buffers(image)) {
    Tile& tile = tiles_[place];
    if (std::ssize(tile.bytes) < end) tile.bytes.resize(end);
    std::copy_n(memory + image.buffer_offsets[id], end - begin, tile.bytes.data() + begin);
    tile.ranges.emplace(begin, end);
  }
}

std::vector<ir::BufferId> TileMemory::restore(const Image& image, std::byte* memory,
                                              ir::BufferId first) const {
  std::vector<ir::BufferId> inherited;
  if (tiles_.empty()) return inherited;
  for (const PlacedBuffer& own : placed_buffers(image)) {
    const auto tile = tiles_.find(own.tile);
    if (own.id < first || image.design.buffers[own.id].end != ir::none || tile == tiles_.end())
      continue;
    const auto overlaps = [&](const auto& range) {
      return range.first < own.end && own.begin < range.second;
    };
    if (std::ranges::none_of(tile->second.ranges, overlaps)) continue;
    const std::vector<std::byte>& bytes = tile->second.bytes;
    std::copy(bytes.begin() + own.begin,
              bytes.begin() + std::min<std::int64_t>(own.end, std::ssize(bytes)),
              memory + image.buffer_offsets[own.id]);
    inherited.push_back(own.id);
  }
  return inherited;
}

}  // namespace ironsand
