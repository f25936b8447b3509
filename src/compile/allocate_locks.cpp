#include <bitset>
#include <map>

#include "compile/declaration_order.hpp"
#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

Diagnostic out_of_locks(const ir::Design& design, const std::vector<ir::LockId>& locks) {
  const ir::Tile& tile = design.tiles[design.locks[locks.front()].tile];
  Diagnostic error{Kind::memory, tile.where,
                   fmt::format("tile {} needs {} locks, and a {} has {}", tile.text(), locks.size(),
                               name_of(tile.kind), limits_of(tile.kind).locks)};
  std::map<ir::EndId, int> counts;
  for (const ir::LockId id : locks) ++counts[design.locks[id].end];
  for (const ir::LockId id : locks) {
    const ir::Lock& lock = design.locks[id];
    if (lock.end == ir::none) {
      error.notes.push_back({lock.where, design.describe_lock(id) + " takes 1"});
    } else if (const int count = std::exchange(counts[lock.end], 0)) {
      error.notes.push_back(
          {lock.where, fmt::format("fifo '{}' takes {}", design.fifo_of(lock.end).name(), count)});
    }
  }
  error.notes.push_back({error.where, "merge some of these fifos, or move them to another tile"});
  return error;
}

/// The device's compiler makes two locks for each fifo at a shim, although nothing uses them.
int idle_fifo_locks(const ir::Design& design, const ir::Tile& tile) {
  int count = 0;
  for (const ir::ShimPort& port : design.shim_ports) {
    if (port.end != ir::none && design.fifo_of(port.end).options.synchronized &&
        design.tiles[port.channel.tile].position() == tile.position()) {
      count += 2;
    }
  }
  return count;
}

void number_locks(ir::Design& design, const std::vector<ir::LockId>& locks,
                  std::vector<Diagnostic>& warnings) {
  const ir::Tile& tile = design.tiles[design.locks[locks.front()].tile];
  const int available = limits_of(tile.kind).locks;
  if (std::ssize(locks) > available) throw Error(out_of_locks(design, locks));
  std::bitset<64> taken;
  for (const ir::LockId id : locks) {
    const ir::Lock& lock = design.locks[id];
    if (!lock.id) continue;
    if (*lock.id < 0 || *lock.id >= available || taken[*lock.id]) {
      reject(lock.where, "lock id {} of tile {} is taken, or not below {}", *lock.id, tile.text(),
             available);
    }
    taken.set(*lock.id);
  }
  int next = 0;
  const auto take = [&] {
    while (taken[next]) ++next;
    return next++;
  };
  const int idle = tile.kind == TileKind::shim ? idle_fifo_locks(design, tile) : 0;
  if (std::ssize(locks) + idle <= available) {
    for (int i = 0; i < idle; ++i) take();
  } else {
    const Location where = design.locks[locks.back()].where;
    warnings.push_back(
        {Kind::memory,
         where,
         fmt::format("shim tile {} has {} locks, and the device's compiler takes {} for its fifos, "
                     "which leaves too few for these {}",
                     tile.text(), available, idle, locks.size()),
         {{where, "move some of the locks, or a fifo, to another shim tile"}}});
  }
  for (const ir::LockId id : locks) {
    if (!design.locks[id].id) design.locks[id].id = take();
  }
}

}  // namespace

void allocate_locks(ir::Design& design, std::vector<Diagnostic>& warnings) {
  for (const auto& [position, locks] : declared_on_each_tile(design, design.locks)) {
    number_locks(design, locks, warnings);
  }
}

}  // namespace ironsand
