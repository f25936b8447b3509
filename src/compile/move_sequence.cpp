#include "compile/move_sequence.hpp"

#include <algorithm>
#include <type_traits>

#include "core/fail.hpp"

namespace ironsand {
namespace {

class SequenceMover {
 public:
  SequenceMover(const Image& to, const Image& from, Location where)
      : to_(to), from_(from), where_(where) {}

  void move(ir::Body& sequence) const {
    ir::walk(sequence.block,
             [&](ir::Op& op) { std::visit([&](auto& node) { move(node, op.where); }, op.what); });
    // What is left of a buffer in a sequence is the value that a parameter was written through.
    for (ir::ValueInfo& value : sequence.values) {
      if (value.buffer != ir::none) value.buffer = word_at(value.buffer, 0, where_).first;
    }
  }

 private:
  template <class Node>
  void move(Node& node, Location use) const {
    // An operation that names things by position and address needs no change.
    if constexpr (requires { node.target.channel; }) move_target(node.target, use);
    if constexpr (requires { node.chain; }) move_chain(node.chain, use);
    if constexpr (requires { node.lock; }) node.lock = lock_like(node.lock, use);
    if constexpr (std::is_same_v<Node, ir::WriteParameter>) {
      std::tie(node.buffer, node.index) = word_at(node.buffer, node.index, use);
    } else if constexpr (requires { node.buffer; }) {
      node.buffer = buffer_like(node.buffer, use);
    } else if constexpr (requires { node.at.buffer; }) {
      if (node.at.buffer != ir::none) node.at.buffer = buffer_like(node.at.buffer, use);
    }
  }

  [[noreturn]] void refuse(const std::string& what, Location use) const {
    throw Error(
        {Kind::mismatch,
         where_,
         fmt::format("the instructions use {}, which the configuration does not set up", what),
         {{use, "the sequence uses it here"},
          {to_.design.where, "the configuration is of this design"}}});
  }

  bool is_same_tile(ir::TileId in_configuration, ir::TileId in_instructions) const {
    return to_.design.tiles[in_configuration].position() ==
           from_.design.tiles[in_instructions].position();
  }

  void move_target(ir::TaskTarget& target, Location use) const {
    if (!target.channel) {
      const ir::FifoEnd& end = from_.design.ends[target.end];
      target.channel = {end.tile, end.is_producer ? Direction::send : Direction::receive,
                        *end.channel};
    }
    const ir::Channel wanted = *target.channel;
    const auto found = std::ranges::find_if(to_.channels, [&](const ChannelImage& each) {
      return each.kind == PortKind::dma && is_same_tile(each.channel.tile, wanted.tile) &&
             each.channel.direction == wanted.direction && each.channel.index == wanted.index;
    });
    if (found == to_.channels.end()) refuse(from_.design.describe(wanted), use);
    target = {.end = found->end, .channel = found->channel};
  }

  void move_chain(ir::Chain& chain, Location use) const {
    for (ir::Descriptor& descriptor : chain.descriptors) {
      if (descriptor.buffer != ir::none) descriptor.buffer = buffer_like(descriptor.buffer, use);
      if (descriptor.acquire) descriptor.acquire->lock = lock_like(descriptor.acquire->lock, use);
      if (descriptor.release) descriptor.release->lock = lock_like(descriptor.release->lock, use);
    }
  }

  ir::LockId lock_like(ir::LockId id, Location use) const {
    const ir::Lock& wanted = from_.design.locks[id];
    for (ir::LockId each = 0; each < std::ssize(to_.design.locks); ++each) {
      const ir::Lock& lock = to_.design.locks[each];
      if (is_same_tile(lock.tile, wanted.tile) && lock.id == wanted.id && lock.end == ir::none)
        return each;
    }
    refuse(from_.design.describe_lock(id), use);
  }

  /// The configuration's buffer, and the index of the 32-bit word in it, at the same address.
  std::pair<ir::BufferId, std::int64_t> word_at(ir::BufferId id, std::int64_t index,
                                                Location use) const {
    const ir::Buffer& wanted = from_.design.buffers[id];
    for (ir::BufferId each = 0; each < std::ssize(to_.design.buffers); ++each) {
      const ir::Buffer& buffer = to_.design.buffers[each];
      if (!buffer.address || buffer.end != ir::none) continue;
      const std::int64_t offset = *wanted.address + 4 * index - *buffer.address;
      if (is_same_tile(buffer.tile, wanted.tile) && offset >= 0 && offset < buffer.type.bytes()) {
        return {each, offset / 4};
      }
    }
    refuse(from_.design.describe_buffer(id), use);
  }

  /// Offsets into a buffer count its elements, so the two must start alike and have one dtype.
  ir::BufferId buffer_like(ir::BufferId id, Location use) const {
    const auto [found, index] = word_at(id, 0, use);
    if (index != 0 || to_.design.buffers[found].type.dtype != from_.design.buffers[id].type.dtype) {
      refuse(from_.design.describe_buffer(id), use);
    }
    return found;
  }

  const Image &to_, &from_;
  Location where_;
};

}  // namespace

void move_sequence(ir::Body& sequence, const Image& from, const Image& to, Location where) {
  if (to.design.device.architecture() != from.design.device.architecture()) {
    fail(Kind::mismatch, where, "the instructions are for {}, and the configuration is for {}",
         from.design.device.name(), to.design.device.name());
  }
  SequenceMover(to, from, where).move(sequence);
}

}  // namespace ironsand
