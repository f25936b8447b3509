#pragma once

// The order in which the device's compiler meets a design's buffers and locks. It decides which
// address or number each one gets.

#include <map>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

/// For each tile position, the ids of the buffers or locks that lie there. That compiler declares
/// each fifo's at the top of the design as it lowers the fifo, so the last fifo to be lowered comes
/// first, and the user's own come after all of them.
template <class Item>
std::map<int, std::vector<int>> declared_on_each_tile(const ir::Design& design,
                                                      const std::vector<Item>& items) {
  std::map<int, std::vector<int>> by_tile;
  const auto add = [&](int id) { by_tile[design.tiles[items[id].tile].position()].push_back(id); };
  for (int stop = static_cast<int>(items.size()); stop > 0;) {
    const ir::EndId end = items[stop - 1].end;
    int start = stop;
    while (start > 0 && items[start - 1].end == end) --start;
    for (int id = start; id < stop && end != ir::none; ++id) add(id);
    stop = start;
  }
  for (int id = 0; id < std::ssize(items); ++id) {
    if (items[id].end == ir::none) add(id);
  }
  return by_tile;
}

}  // namespace ironsand
