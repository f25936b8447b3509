#include "machine/shortcuts/plan_aliases.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "compile/guarded_buffers.hpp"
#include "machine/core/object_use.hpp"

namespace ironsand::machine {
namespace {

/// The descriptors and the core that use one buffer.
struct BufferUsers {
  std::vector<WrittenDescriptor*> writers, readers;
  bool has_ring = false;
  /// Set if the ring's core only reads.
  std::byte** ring_entry = nullptr;
  std::vector<std::byte**> more_entries;
};

bool overlaps(const EncodedDescriptor& a, const EncodedDescriptor& b) {
  return a.offset < b.reach && b.offset < a.reach;
}

bool lies_in(const EncodedDescriptor& inner, const EncodedDescriptor& outer) {
  return outer.offset <= inner.offset && inner.reach <= outer.reach;
}

/// For an explicit buffer. Returns false if the core may write it.
bool add_reading_core(Core& core, ir::BufferId buffer, BufferUsers& users) {
  const std::vector<int> registers =
      buffer_registers_if_only_read(core.code(), core.kernels(), buffer);
  for (const int reg : registers) {
    std::byte** entry = core.pointer_in(reg);
    if (users.ring_entry == nullptr) users.ring_entry = entry;
    if (entry != users.ring_entry && std::ranges::count(users.more_entries, entry) == 0)
      users.more_entries.push_back(entry);
  }
  users.has_ring = true;
  return !registers.empty();
}

/// Nothing unless every user is a chain that starts at load, or a core.
std::optional<BufferUsers> users_of(TileArray& array, ir::BufferId buffer) {
  const Image& image = array.hardware.image;
  const auto uses = image.uses.of_buffer(buffer);
  if (!uses) return std::nullopt;
  BufferUsers users;
  for (const BufferUse& use : *uses) {
    if (use.user.core != ir::none && use.ring == ir::none) {
      if (!add_reading_core(array.cores[use.user.core], buffer, users)) return std::nullopt;
      continue;
    }
    if (use.position == ir::none) return std::nullopt;
    if (const int channel = use.user.channel; channel != ir::none) {
      (image.channels[channel].sends() ? users.readers : users.writers)
          .push_back(&array.hardware.descriptors.loaded_chain(channel)[use.position]);
      continue;
    }
    Core& core = array.cores[use.user.core];
    const bool may_write =
        users.has_ring || image.design.ends[core.code().rings[use.ring]].is_producer;
    std::byte** entries = may_write ? nullptr : core.entries_if_only_read(use.ring);
    users.ring_entry = entries != nullptr ? entries + use.position : nullptr;
    users.has_ring = true;
  }
  return users;
}

bool can_alias(const EncodedDescriptor& filled, const BufferUsers& users,
               const ir::Buffer& buffer) {
  if (!filled.acquire || filled.walk.levels > 0 || filled.iteration.size > 1 ||
      filled.reach > buffer.type.bytes())
    return false;
  if (users.has_ring && (users.ring_entry == nullptr || filled.length != buffer.type.bytes()))
    return false;
  const auto meets = [&](const WrittenDescriptor* other) {
    return overlaps(*other->fields, filled);
  };
  const auto straddles = [&](const WrittenDescriptor* other) {
    return meets(other) && !lies_in(*other->fields, filled);
  };
  return std::ranges::count_if(users.writers, meets) == 1 &&
         std::ranges::none_of(users.readers, straddles);
}

template <class Predicate>
void copy_aliases(TileArray& array, const Predicate& is_wanted) {
  if (std::ranges::none_of(array.alias_slots, is_wanted)) return;
  for (DmaChannel& channel : array.channels) {
    if (const AliasSlot* slot = channel.slot();
        slot != nullptr && channel.image.sends() && is_wanted(*slot))
      channel.follow(slot->contents(), slot->own);
  }
  for (AliasSlot& slot : array.alias_slots) {
    if (!is_wanted(slot)) continue;
    std::memcpy(slot.own, slot.contents(), slot.bytes);
    if (slot.ring_entry != nullptr) {
      for (Core& core : array.cores) core.follow(slot);
    }
    slot.let_go();
  }
}

}  // namespace

void plan_aliases(TileArray& array) {
  const ir::Design& design = array.hardware.image.design;
  std::vector<bool> is_guarded = find_guarded_buffers(array.hardware.image);
  if (array.has_blocking_kernel()) is_guarded.assign(is_guarded.size(), false);
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    // Locks must keep an object whole while it is read.
    const bool is_object = design.buffers[id].end != ir::none;
    const auto users = is_object || is_guarded[id] ? users_of(array, id) : std::nullopt;
    if (!users) continue;
    for (WrittenDescriptor* writer : users->writers) {
      const EncodedDescriptor& filled = *writer->fields;
      if (!can_alias(filled, *users, design.buffers[id])) continue;
      AliasSlot& slot = array.alias_slots.emplace_back(
          array.hardware.address_of(id) + filled.offset, filled.length);
      slot.ring_entry = users->ring_entry;
      slot.more_entries = users->more_entries;
      slot.keeps_contents = !is_object;
      writer->alias = &slot;
      for (WrittenDescriptor* reader : users->readers) {
        if (overlaps(*reader->fields, filled)) reader->alias = &slot;
      }
    }
  }
}

void copy_host_aliases(TileArray& array) {
  copy_aliases(array, [](const AliasSlot& slot) {
    return slot.is_aliased() && slot.shared_copy() == nullptr;
  });
}

void copy_all_aliases(TileArray& array) {
  copy_aliases(array, [](const AliasSlot& slot) { return slot.is_aliased(); });
}

void give_up_aliases(TileArray& array) {
  copy_all_aliases(array);
  for (DmaChannel& channel : array.channels) {
    channel.forget_slot();
    for (WrittenDescriptor& own : array.hardware.descriptors.loaded_chain(channel.id))
      own.alias = nullptr;
  }
  array.alias_slots.clear();
}

}  // namespace ironsand::machine
