#include "design/ir.hpp"

#include <algorithm>
#include <array>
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

bool is_endless(const For& loop, const Body& body) {
  // Programs write "for ever" as `sys.maxsize`, or as the largest 32-bit number.
  constexpr std::int64_t least_bound = 0x7fffffff, unreachable_bound = std::int64_t{1} << 62;
  constexpr std::int64_t least_passes = 1 << 24;
  if (loop.proceeds != none) return false;
  if (loop.endless) return true;
  const auto &start = body.values[loop.start].constant, &stop = body.values[loop.stop].constant,
             &step = body.values[loop.step].constant;
  if (!stop || stop->integer < least_bound) return false;
  if (start && step)
    return count_passes(start->integer, stop->integer, step->integer) >= least_passes;
  // The passes are not known. A loop that waits for others is a worker's main loop.
  bool waits = false;
  walk(loop.body, [&](const Op& op) { waits |= op.as<Acquire>() || op.as<UseLock>(); });
  return waits || stop->integer >= unreachable_bound;
}

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (auto axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

std::string_view kind_name(const Op& op) {
  static constexpr std::array names = {"constant",
                                       "binary",
                                       "cast",
                                       "select",
                                       "buffer",
                                       "view",
                                       "load",
                                       "store",
                                       "copy",
                                       "call",
                                       "for",
                                       "if",
                                       "acquire",
                                       "release",
                                       "use_lock",
                                       "write_parameter",
                                       "set_lock",
                                       "configure_task",
                                       "start_task",
                                       "await_task",
                                       "free_task",
                                       "await_token",
                                       "unary",
                                       "reinterpret",
                                       "write_register",
                                       "write_block",
                                       "patch_address",
                                       "push_queue",
                                       "load_device",
                                       "run_sequence",
                                       "control_packet",
                                       "require",
                                       "print",
                                       "read_scratchpad",
                                       "sync_scratchpad",
                                       "create_scratchpad",
                                       "update_from_scratchpad"};
  static_assert(names.size() == std::variant_size_v<decltype(Op::what)>);
  return names[op.what.index()];
}

std::string Tile::text() const {
  const auto part = [](std::optional<int> value) { return value ? std::to_string(*value) : "?"; };
  return fmt::format("({}, {})", part(column), part(row));
}

std::uint32_t Fifo::pad_word() const {
  if (raw_pad_word) return *raw_pad_word;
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
