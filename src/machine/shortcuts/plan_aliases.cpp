#include "machine/shortcuts/plan_aliases.hpp"

#include <algorithm>
#include <cstring>
#include <map>

namespace ironsand::machine {
namespace {

/// A descriptor of a chain that runs from the load on.
struct BufferUser {
  DmaChannel* channel;
  std::size_t position;

  const EncodedDescriptor& descriptor() const {
    return channel->image.started_at_load->descriptors[position];
  }
  bool overlaps(const EncodedDescriptor& other) const {
    return descriptor().offset < other.reach && other.offset < descriptor().reach;
  }
  bool lies_in(const EncodedDescriptor& other) const {
    return other.offset <= descriptor().offset && descriptor().reach <= other.reach;
  }
};

struct BufferUsers {
  std::vector<BufferUser> writers, readers;
  bool has_ring = false;
  /// Set if the ring's core only reads.
  std::byte** ring_entry = nullptr;
};

/// Only a fifo's buffers count: nothing else can name them, and its locks keep an object whole.
std::map<ir::BufferId, BufferUsers> users_of_fifo_buffers(TileArray& array) {
  const ir::Design& design = array.hardware.image.design;
  std::map<ir::BufferId, BufferUsers> users;
  for (DmaChannel& channel : array.channels) {
    if (!channel.image.started_at_load || channel.image.end == ir::none) continue;
    const bool sends = channel.image.channel.direction == Direction::send;
    for (std::size_t i = 0; i < channel.image.started_at_load->descriptors.size(); ++i) {
      const BufferUser user{&channel, i};
      BufferUsers& own = users[user.descriptor().source->buffer];
      (sends ? own.readers : own.writers).push_back(user);
    }
  }
  for (Core& core : array.cores) {
    for (int ring = 0; ring < std::ssize(core.rings()); ++ring) {
      const ir::FifoEnd& end = design.ends[core.rings()[ring].end];
      std::byte** entries = end.is_producer ? nullptr : core.entries_if_only_read(ring);
      for (std::size_t slot = 0; slot < end.ring.buffers.size(); ++slot) {
        BufferUsers& own = users[end.ring.buffers[slot]];
        own.ring_entry = entries != nullptr && !own.has_ring ? entries + slot : nullptr;
        own.has_ring = true;
      }
    }
  }
  return users;
}

bool can_alias(const BufferUser& writer, const BufferUsers& users, const ir::Buffer& buffer) {
  const EncodedDescriptor& filled = writer.descriptor();
  if (!filled.source->acquire || filled.walk.levels > 0 || filled.reach > buffer.type.bytes())
    return false;
  if (users.has_ring && (users.ring_entry == nullptr || filled.length != buffer.type.bytes()))
    return false;
  const auto meets = [&](const BufferUser& other) { return other.overlaps(filled); };
  const auto straddles = [&](const BufferUser& other) {
    return meets(other) && !other.lies_in(filled);
  };
  return std::ranges::count_if(users.writers, meets) == 1 &&
         std::ranges::none_of(users.readers, straddles);
}

}  // namespace

void plan_aliases(TileArray& array) {
  const Hardware& hardware = array.hardware;
  for (const auto& [buffer, users] : users_of_fifo_buffers(array)) {
    for (const BufferUser& writer : users.writers) {
      if (!can_alias(writer, users, hardware.image.design.buffers[buffer])) continue;
      const EncodedDescriptor& filled = writer.descriptor();
      AliasSlot& slot = array.alias_slots.emplace_back(hardware.address_of(buffer) + filled.offset,
                                                       filled.length);
      slot.ring_entry = users.ring_entry;
      writer.channel->set_slot(writer.position, slot);
      for (const BufferUser& reader : users.readers) {
        if (reader.overlaps(filled)) reader.channel->set_slot(reader.position, slot);
      }
    }
  }
}

void copy_host_aliases(TileArray& array) {
  const auto is_on_host = [](const AliasSlot& slot) {
    return slot.is_aliased() && slot.block() == nullptr;
  };
  if (std::ranges::none_of(array.alias_slots, is_on_host)) return;
  for (DmaChannel& channel : array.channels) {
    if (const AliasSlot* slot = channel.slot(); slot != nullptr && is_on_host(*slot))
      channel.follow(slot->contents(), slot->own);
  }
  for (AliasSlot& slot : array.alias_slots) {
    if (!is_on_host(slot)) continue;
    std::memcpy(slot.own, slot.contents(), slot.bytes);
    if (slot.ring_entry != nullptr) {
      for (Core& core : array.cores) core.follow(slot);
    }
    slot.let_go();
  }
}

}  // namespace ironsand::machine
