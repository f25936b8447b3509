// A configuration is loaded before its later sequences are known. Most of those move only host
// memory, as its own does; one that does more makes the configuration's uses unknown.

#include <algorithm>

#include "compile/image.hpp"

namespace ironsand {
namespace {

bool sets_lock(const Image& image, ir::LockId lock) {
  bool found = false;
  ir::walk(image.design.sequence.block, [&](const ir::Op& op) {
    const auto* set = op.as<ir::SetLock>();
    found |= set != nullptr && set->lock == lock;
  });
  return found;
}

bool covers_task(const Image& configuration, const ChannelOperation& operation) {
  const Uses& uses = configuration.uses;
  const User user{.channel = operation.channel};
  const auto has_lock = [&](const std::optional<ir::LockUse>& use, LockUser::Action action) {
    return !use || std::ranges::any_of(uses.declared_of_lock(use->lock), [&](const LockUser& own) {
      return own.user == user && own.action == (use->exact ? LockUser::Action::watch : action);
    });
  };
  const auto has_buffer = [&](ir::BufferId id) {
    return id == ir::none || std::ranges::any_of(uses.declared_of_buffer(id), [&](const auto& own) {
             return own.user == user && own.position == ir::none;
           });
  };
  return std::ranges::all_of(operation.task->chain.descriptors, [&](const ir::Descriptor& own) {
    return has_buffer(own.buffer) && has_lock(own.acquire, LockUser::Action::acquire) &&
           has_lock(own.release, LockUser::Action::release);
  });
}

template <class Item>
void append_rest(std::vector<Item>& items, const std::vector<Item>& longer) {
  items.insert(items.end(), longer.begin() + std::ssize(items), longer.end());
}

}  // namespace

bool covers(const Image& configuration, const Image& sequence) {
  if (configuration.writes_registers) return configuration.reached_tiles == sequence.reached_tiles;
  bool is_covered = !sequence.writes_registers;
  for (const ChannelOperation& operation : sequence.channel_operations)
    is_covered &= operation.task == nullptr || covers_task(configuration, operation);
  std::set<ir::LockId> set_locks;
  ir::walk(sequence.design.sequence.block, [&](const ir::Op& op) {
    if (const auto* write = op.as<ir::WriteParameter>())
      is_covered &= configuration.design.buffers[write->buffer].is_parameter;
    if (const auto* set = op.as<ir::SetLock>()) set_locks.insert(set->lock);
  });
  return is_covered && std::ranges::all_of(set_locks, [&](ir::LockId id) {
           return configuration.design.locks[id].role == ir::Lock::Role::barrier ||
                  sets_lock(configuration, id);
         });
}

void open_to_registers(Image& configuration, const Image& sequence) {
  append_rest(configuration.design.tiles, sequence.design.tiles);
  append_rest(configuration.design.locks, sequence.design.locks);
  append_rest(configuration.design.buffers, sequence.design.buffers);
  append_rest(configuration.buffer_offsets, sequence.buffer_offsets);
  configuration.memory_bytes = sequence.memory_bytes;
  configuration.reached_tiles = sequence.reached_tiles;
  configuration.spare_memory = sequence.spare_memory;
  configuration.writes_registers = true;
  find_uses(configuration);
}

}  // namespace ironsand
