// Divides the cores and streams into islands: groups that share no lock, buffer, cascade or port,
// so that each can run on a thread of its own.

#include <map>

#include "compile/guarded_buffers.hpp"
#include "compile/image.hpp"
#include "compile/union_find.hpp"

namespace ironsand {
namespace {

/// Cores are numbered first, and then streams.
class Sharing {
 public:
  explicit Sharing(const Image& image)
      : groups(image.cores.size() + image.streams.size()),
        needs_order(image.cores.size() + image.streams.size()),
        image_(image) {}

  int actor_of(const User& user) const {
    if (user.core != ir::none) return user.core;
    return static_cast<int>(image_.cores.size()) + image_.channels[user.channel].stream;
  }

  /// Returns whether the users are more than one actor.
  template <class Use>
  bool join(std::span<const Use> uses) {
    bool is_shared = false;
    for (const Use& use : uses) {
      groups.join(actor_of(use.user), actor_of(uses.front().user));
      is_shared |= actor_of(use.user) != actor_of(uses.front().user);
    }
    return is_shared;
  }

  void join_core_on(int actor, ir::TileId tile) {
    if (const int core = image_.core_on(tile); core != ir::none) groups.join(actor, core);
  }

  UnionFind groups;
  std::vector<bool> needs_order;

 private:
  const Image& image_;
};

void share_by_uses(Sharing& sharing, const Image& image) {
  const ir::Design& design = image.design;
  for (ir::LockId id = 0; id < std::ssize(design.locks); ++id)
    sharing.join(*image.uses.of_lock(id));
  const std::vector<bool> has_guard = find_guarded_buffers(image);
  for (ir::BufferId id = 0; id < std::ssize(design.buffers); ++id) {
    const std::span uses = *image.uses.of_buffer(id);
    const ir::EndId end = design.buffers[id].end;
    const bool is_guarded =
        end != ir::none ? design.fifo_of(end).options.synchronized : has_guard[id];
    if (sharing.join(uses) && !is_guarded)
      sharing.needs_order[sharing.actor_of(uses.front().user)] = true;
  }
  for (int core = 0; core < std::ssize(image.cores); ++core) {
    if (image.cores[core].may_use_released) sharing.needs_order[core] = true;
  }
  for (const ir::Cascade& cascade : design.cascades) {
    if (const int source = image.core_on(cascade.source); source != ir::none)
      sharing.join_core_on(source, cascade.target);
  }
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    const ChannelImage& channel = image.channels[id];
    const int actor = sharing.actor_of({.channel = id});
    if (channel.kind == PortKind::core) sharing.join_core_on(actor, channel.channel.tile);
    if (image.streams[channel.stream].senders.size() > 1) sharing.needs_order[actor] = true;
  }
}

}  // namespace

void find_islands(Image& image) {
  const auto cores = static_cast<int>(image.cores.size());
  const auto actors = cores + static_cast<int>(image.streams.size());
  Sharing sharing(image);
  if (image.uses.is_known()) {
    share_by_uses(sharing, image);
  } else {
    for (int actor = 0; actor < actors; ++actor) sharing.groups.join(actor, 0);
    sharing.needs_order.assign(actors, true);
  }

  std::map<int, int> island_of_group;
  for (int actor = 0; actor < actors; ++actor) {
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
