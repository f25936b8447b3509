#include <algorithm>
#include <map>
#include <set>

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

}  // namespace

void allocate_locks(ir::Design& design) {
  std::map<int, std::vector<ir::LockId>> by_tile;
  for (ir::LockId id = 0; id < std::ssize(design.locks); ++id) {
    by_tile[design.tiles[design.locks[id].tile].position()].push_back(id);
  }
  for (auto& [position, locks] : by_tile) {
    const ir::Tile& tile = design.tiles[design.locks[locks.front()].tile];
    const int available = limits_of(tile.kind).locks;
    if (std::ssize(locks) > available) throw Error(out_of_locks(design, locks));
    std::ranges::stable_partition(locks,
                                  [&](ir::LockId id) { return design.locks[id].id.has_value(); });
    std::set<int> taken;
    for (const ir::LockId id : locks) {
      ir::Lock& lock = design.locks[id];
      int number = lock.id.value_or(0);
      while (!lock.id && taken.contains(number)) ++number;
      if (number < 0 || number >= available || !taken.insert(number).second) {
        reject(lock.where, "lock id {} of tile {} is taken, or not below {}", number, tile.text(),
               available);
      }
      lock.id = number;
    }
  }
}

}  // namespace ironsand
