#include <map>

#include "compile/image.hpp"
#include "compile/union_find.hpp"

namespace ironsand {
namespace {

/// Joins actors that touch the same lock, buffer, cascade or port. Cores are numbered first, then
/// streams.
class Sharing {
 public:
  explicit Sharing(const Image& image)
      : groups(image.cores.size() + image.streams.size()),
        needs_order(image.cores.size() + image.streams.size()),
        design_(image.design),
        lock_users_(design_.locks.size(), ir::none),
        buffer_users_(design_.buffers.size(), ir::none) {}

  void use_lock(int actor, ir::LockId lock) {
    if (lock != ir::none) meet(actor, lock_users_[lock]);
  }

  void use_buffer(int actor, ir::BufferId id) {
    const ir::EndId end = design_.buffers[id].end;
    const bool is_guarded = end != ir::none && design_.fifo_of(end).options.synchronized;
    if (meet(actor, buffer_users_[id]) && !is_guarded) needs_order[actor] = true;
  }

  void use_descriptor(int actor, const ir::Descriptor& descriptor) {
    if (descriptor.buffer != ir::none) use_buffer(actor, descriptor.buffer);
    if (descriptor.acquire) use_lock(actor, descriptor.acquire->lock);
    if (descriptor.release) use_lock(actor, descriptor.release->lock);
  }

  void use_tile(int actor, ir::TileId tile) {
    if (const ir::Core* core = design_.core_on(tile)) {
      groups.join(actor, static_cast<int>(core - design_.cores.data()));
    }
  }

  UnionFind groups;
  std::vector<bool> needs_order;

 private:
  /// Whether another actor came first.
  bool meet(int actor, int& first) {
    if (first == ir::none) first = actor;
    groups.join(actor, first);
    return first != actor;
  }

  const ir::Design& design_;
  std::vector<int> lock_users_, buffer_users_;
};

void add_core(Sharing& sharing, const Image& image, int actor) {
  const ir::Design& design = image.design;
  const Bytecode& code = image.cores[actor];
  if (code.may_use_released) sharing.needs_order[actor] = true;
  for (const auto& [reg, buffer] : code.buffer_registers) sharing.use_buffer(actor, buffer);
  for (const ir::EndId end : code.rings) {
    const ir::Ring& ring = design.ends[end].ring;
    sharing.use_lock(actor, ring.take);
    sharing.use_lock(actor, ring.give);
    for (const ir::BufferId buffer : ring.buffers) sharing.use_buffer(actor, buffer);
  }
  for (const Instruction& instruction : code.instructions) {
    if (instruction.code == Opcode::use_lock) sharing.use_lock(actor, instruction.c);
  }
  for (const ir::Cascade& cascade : design.cascades) {
    if (design.core_on(cascade.source) == &design.cores[actor])
      sharing.use_tile(actor, cascade.target);
  }
  // A kernel can name a lock within its reach by number.
  for (ir::LockId id = 0; id < std::ssize(design.locks) && !code.calls.empty(); ++id) {
    const ir::Lock& lock = design.locks[id];
    if (lock.role == ir::Lock::Role::plain &&
        ir::can_reach(design.tiles[design.cores[actor].tile], design.tiles[lock.tile])) {
      sharing.use_lock(actor, id);
    }
  }
}

}  // namespace

void find_islands(Image& image) {
  const auto cores = static_cast<int>(image.cores.size());
  Sharing sharing(image);
  for (int core = 0; core < cores; ++core) add_core(sharing, image, core);
  for (const ChannelImage& channel : image.channels) {
    const int actor = cores + channel.stream;
    if (channel.kind == PortKind::core) sharing.use_tile(actor, channel.channel.tile);
    if (image.streams[channel.stream].senders.size() > 1) sharing.needs_order[actor] = true;
    if (!channel.started_at_load) continue;
    for (const EncodedDescriptor& descriptor : channel.started_at_load->descriptors) {
      sharing.use_descriptor(actor, *descriptor.source);
    }
  }
  for (const ChannelOperation& operation : image.channel_operations) {
    if (operation.task == nullptr) continue;
    for (const ir::Descriptor& descriptor : operation.task->chain.descriptors) {
      sharing.use_descriptor(cores + image.channels[operation.channel].stream, descriptor);
    }
  }

  std::map<int, int> island_of_group;
  for (int actor = 0; actor < cores + std::ssize(image.streams); ++actor) {
    const auto [entry, is_new] =
        island_of_group.try_emplace(sharing.groups.find(actor), std::ssize(image.islands));
    if (is_new) image.islands.emplace_back();
    if (sharing.needs_order[actor]) image.islands[entry->second].needs_order = true;
    if (actor < cores) {
      image.island_of_core.push_back(entry->second);
    } else {
      image.streams[actor - cores].island = entry->second;
    }
  }
}

}  // namespace ironsand
