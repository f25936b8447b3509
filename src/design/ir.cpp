#include "design/ir.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/fail.hpp"

namespace ironsand::ir {

bool ValueInfo::is_contiguous() const {
  std::int64_t expected = 1;
  for (auto axis = std::ssize(strides) - 1; axis >= 0; --axis) {
    if (type.shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= type.shape[axis];
  }
  return true;
}

std::string Tile::text() const {
  const auto part = [](std::optional<int> value) { return value ? std::to_string(*value) : "?"; };
  return fmt::format("({}, {})", part(column), part(row));
}

std::uint32_t Fifo::pad_word() const {
  if (options.pad_value == 0) return 0;
  const std::int64_t bytes = size_of(type.dtype);
  if (bytes > 4) reject(where, "a pad value needs elements of at most 32 bits");
  const Scalar value = convert({.integer = options.pad_value}, DType::i64, type.dtype);
  std::uint32_t word = 0;
  for (std::int64_t at = 0; at < 4; at += bytes) {
    store_scalar(type.dtype, reinterpret_cast<std::byte*>(&word) + at, value);
  }
  return word;
}

const Type& Design::type_of(EndId end) const {
  const Fifo& fifo = fifo_of(end);
  return !ends[end].is_producer && fifo.options.consumer_type ? *fifo.options.consumer_type
                                                              : fifo.type;
}

bool Design::is_stream_port(EndId end) const {
  const StreamEnds which = fifo_of(end).options.stream_ends;
  return which == StreamEnds::both ||
         which == (ends[end].is_producer ? StreamEnds::producer : StreamEnds::consumer);
}

bool Design::has_depth_list(const Fifo& fifo) const {
  return fifo.options.exact_depths || std::ranges::any_of(fifo.ends, [&](EndId end) {
           return ends[end].depth != ends[fifo.producer()].depth;
         });
}

const Core* Design::core_on(TileId tile) const {
  const Tile& wanted = tiles[tile];
  for (const Core& core : cores) {
    const Tile& own = tiles[core.tile];
    if (core.tile == tile ||
        (wanted.is_placed() && own.is_placed() && own.position() == wanted.position())) {
      return &core;
    }
  }
  return nullptr;
}

std::string Design::describe(const Core& core) const {
  const Tile& tile = tiles[core.tile];
  std::string text = core.name.empty() ? "the worker" : fmt::format("worker '{}'", core.name);
  return tile.is_placed() ? fmt::format("{} on tile {}", text, tile.text()) : text;
}

std::string Design::describe_buffer(BufferId id) const {
  const Buffer& buffer = buffers[id];
  if (buffer.end != none) return fmt::format("an object of '{}'", fifo_of(buffer.end).name());
  return fmt::format("{} '{}'", buffer.is_parameter ? "runtime parameter" : "buffer", buffer.name);
}

std::string Design::describe_lock(LockId id) const {
  const Lock& lock = locks[id];
  if (lock.end != none) return fmt::format("a lock of '{}'", fifo_of(lock.end).name());
  if (lock.role == Lock::Role::barrier) return "a barrier";
  if (!lock.name.empty()) return fmt::format("lock '{}'", lock.name);
  return fmt::format("a lock of tile {}", tiles[lock.tile].text());
}

std::string Design::describe(const Channel& channel) const {
  return fmt::format("{} channel {} of tile {}",
                     channel.direction == Direction::send ? "output" : "input", channel.index,
                     tiles[channel.tile].text());
}

bool can_reach(const Tile& user, const Tile& owner) {
  if (user.kind != owner.kind) return false;
  const int east = *owner.column - *user.column;
  const int north = *owner.row - *user.row;
  switch (user.kind) {
    case TileKind::core:
      return (east == 0 && std::abs(north) <= 1) || (east == -1 && north == 0);
    case TileKind::memory:
      return std::abs(east) <= 1;
    default:
      return east == 0;
  }
}

}  // namespace ironsand::ir
