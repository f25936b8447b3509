// Positions decide which fifos share memory, and so what fits and what deadlocks. The rules and
// their order are therefore those of the device compiler's default placer, not the best possible.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "compile/demand.hpp"
#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

class Placer {
 public:
  explicit Placer(ir::Design& design)
      : design_(design),
        tiles_(design.tiles),
        demands_(demands_of(design)),
        slots_(design.device.columns() * Device::rows) {}

  void run() {
    std::vector<ir::TileId> order(tiles_.size());
    std::iota(order.begin(), order.end(), 0);
    for (const ir::TileId id : order) check_own_channels(id);

    std::ranges::stable_sort(order, {}, [&](ir::TileId id) {
      const int open = !tiles_[id].column + !tiles_[id].row;
      return std::tuple(open, -urgency(id), -neighbours_needed(id));
    });
    std::vector<ir::TileId> later;
    for (const ir::TileId id : order) {
      if (tiles_[id].is_placed()) {
        occupy_pinned(id);
      } else if (tiles_[id].kind == TileKind::core) {
        place_core(id);
      } else {
        later.push_back(id);
      }
    }
    std::ranges::sort(later, {}, [&](ir::TileId id) {
      return std::pair(-demands_[id].channels(0) - demands_[id].channels(1), id);
    });
    for (const ir::TileId id : later) place_near_cores(id);
  }

 private:
  struct Slot {
    bool has_core = false;
    std::array<std::vector<StreamUse>, 2> streams;
    /// Cores that need this tile for a peer.
    std::vector<ir::TileId> wanted_by;
  };

  ir::Tile at(ir::TileId id, int column, int row) const {
    ir::Tile placed = tiles_[id];
    placed.column = column;
    placed.row = row;
    return placed;
  }

  /// How many of its peers in one direction must share memory with it, for lack of channels.
  int neighbours_needed(ir::TileId id, int direction) const {
    const Demand& demand = demands_[id];
    const int spare = limits_of(TileKind::core).dma_channels - demand.channels(direction);
    if (demand.peers[direction].empty()) return 0;
    return std::max(0, static_cast<int>(demand.peers[direction].size()) - spare);
  }

  int neighbours_needed(ir::TileId id) const {
    return neighbours_needed(id, 0) + neighbours_needed(id, 1);
  }

  int urgency(ir::TileId id) const {
    int most = neighbours_needed(id);
    for (const auto& peers : demands_[id].peers) {
      for (const ir::TileId peer : peers) most = std::max(most, neighbours_needed(peer));
    }
    return most;
  }

  bool is_peer(ir::TileId id, ir::TileId other) const {
    return std::ranges::any_of(demands_[id].peers, [&](const auto& peers) {
      return std::ranges::count(peers, other) > 0;
    });
  }

  std::vector<ir::Tile> reachable_cores(const ir::Tile& tile) const {
    std::vector<ir::Tile> found;
    for (const auto& [east, north] : {std::pair{0, 1}, {0, -1}, {-1, 0}}) {
      const int column = *tile.column + east;
      const int row = *tile.row + north;
      if (design_.device.contains(column, row) && row >= Device::first_core_row) {
        found.push_back({TileKind::core, column, row, tile.where});
      }
    }
    return found;
  }

  /// How many more of its peers in one direction may still be put out of its reach.
  int distant_peers_left(ir::TileId id, int direction) const {
    const auto& peers = demands_[id].peers[direction];
    const auto distant = std::ranges::count_if(peers, [&](ir::TileId peer) {
      return tiles_[peer].is_placed() && !ir::can_reach(tiles_[id], tiles_[peer]);
    });
    return static_cast<int>(std::ssize(peers) - distant) - neighbours_needed(id, direction);
  }

  bool keeps_channel_budgets(ir::TileId id) const {
    int still_needed = 0;
    for (const int direction : {0, 1}) {
      if (distant_peers_left(id, direction) < 0) return false;
      int near = 0;
      for (const ir::TileId peer : demands_[id].peers[direction]) {
        if (!tiles_[peer].is_placed()) continue;
        if (distant_peers_left(peer, 1 - direction) < 0) return false;
        near += ir::can_reach(tiles_[id], tiles_[peer]) ? 1 : 0;
      }
      still_needed += std::max(0, neighbours_needed(id, direction) - near);
    }
    return still_needed <=
           std::ranges::count_if(reachable_cores(tiles_[id]), [&](const ir::Tile& tile) {
             return !slots_[tile.position()].has_core;
           });
  }

  bool keeps_shared_memory(ir::TileId id) const {
    for (ir::TileId user = 0; user < std::ssize(tiles_); ++user) {
      for (const ir::TileId owner : demands_[user].uses_memory_of) {
        if ((user == id || owner == id) && tiles_[user].is_placed() && tiles_[owner].is_placed() &&
            !ir::can_reach(tiles_[user], tiles_[owner])) {
          return false;
        }
      }
    }
    return true;
  }

  const ir::Cascade* broken_cascade(ir::TileId id) const {
    for (const ir::Cascade& cascade : design_.cascades) {
      const ir::Tile& from = tiles_[cascade.source];
      const ir::Tile& to = tiles_[cascade.target];
      if ((cascade.source != id && cascade.target != id) || !from.is_placed() || !to.is_placed()) {
        continue;
      }
      const std::pair step{*to.column - *from.column, *to.row - *from.row};
      if (step != std::pair{1, 0} && step != std::pair{0, -1}) return &cascade;
    }
    return nullptr;
  }

  void check_own_channels(ir::TileId id) const {
    for (const int direction : {0, 1}) {
      if (demands_[id].channels(direction) > limits_of(tiles_[id].kind).dma_channels) {
        throw Error(too_many_streams(design_, id, direction, demands_[id].streams[direction]));
      }
    }
  }

  void occupy(ir::TileId id) {
    const ir::Tile& tile = tiles_[id];
    Slot& slot = slots_[tile.position()];
    for (const int direction : {0, 1}) {
      const auto& streams = demands_[id].streams[direction];
      slot.streams[direction].insert(slot.streams[direction].end(), streams.begin(), streams.end());
    }
    if (tile.kind != TileKind::core) return;
    slot.has_core = true;
    if (neighbours_needed(id) == 0) return;
    for (const ir::Tile& near : reachable_cores(tile))
      slots_[near.position()].wanted_by.push_back(id);
  }

  void occupy_pinned(ir::TileId id) {
    if (const ir::Cascade* cascade = broken_cascade(id)) {
      fail(Kind::placement, cascade->where,
           "a cascade goes one tile south or east, not from {} to {}",
           tiles_[cascade->source].text(), tiles_[cascade->target].text());
    }
    occupy(id);
  }

  void place_core(ir::TileId id) {
    const ir::Tile request = tiles_[id];
    // A core that needs neighbours starts from the rows that have two.
    const std::array rows =
        neighbours_needed(id) > 0 ? std::array{3, 4, 2, 5} : std::array{2, 3, 4, 5};
    bool any_free = false;
    for (const bool may_take_wanted : {false, true}) {
      for (int column = 0; column < design_.device.columns(); ++column) {
        for (const int row : rows) {
          if (request.column.value_or(column) != column || request.row.value_or(row) != row)
            continue;
          if (!request.row && row >= Device::first_core_row + design_.cores_per_column) continue;
          tiles_[id] = at(id, column, row);
          const Slot& slot = slots_[tiles_[id].position()];
          if (slot.has_core) continue;
          any_free = true;
          const bool is_wanted = std::ranges::any_of(
              slot.wanted_by, [&](ir::TileId other) { return !is_peer(id, other); });
          if ((may_take_wanted || !is_wanted) && keeps_shared_memory(id) &&
              broken_cascade(id) == nullptr && keeps_channel_budgets(id)) {
            return occupy(id);
          }
        }
      }
    }
    tiles_[id] = request;
    throw Error(no_core_tile(id, any_free));
  }

  Diagnostic no_core_tile(ir::TileId id, bool any_free) const {
    const ir::Tile& request = tiles_[id];
    const ir::Core* core = design_.core_on(id);
    Diagnostic error{Kind::placement, core != nullptr ? core->where : request.where,
                     fmt::format("no core tile is left for {}",
                                 core != nullptr ? design_.describe(*core) : "this")};
    const auto note = [&](std::string text) {
      error.notes.push_back({error.where, std::move(text)});
    };
    if (any_free) {
      error.message += " next to the workers that it must be beside";
      if (urgency(id) > 0) {
        note(
            "a core has 2 DMA channels each way, so its further fifos must share memory with the "
            "core to its north, south or west");
      }
      if (!demands_[id].uses_memory_of.empty()) note("it uses a buffer or lock of another tile");
      note("pin the workers that share memory or a cascade, or give them fewer fifos");
    } else if (request.column || request.row) {
      note(fmt::format("every tile that matches {} is taken; loosen the request", request.text()));
    } else {
      note(fmt::format(
          "the design asks for {} core tiles, and {} has {}; use fewer workers or more columns",
          std::ranges::count(tiles_, TileKind::core, &ir::Tile::kind), design_.device.name(),
          design_.device.columns() * Device::cores_per_column));
    }
    return error;
  }

  /// The columns of the cores at the far ends of a stream, looking through one memory tile.
  std::vector<int> core_columns(const std::vector<ir::TileId>& far_ends, ir::TileId origin) const {
    std::vector<int> columns;
    const auto add_core = [&](ir::TileId id) {
      if (tiles_[id].kind == TileKind::core) columns.push_back(*tiles_[id].column);
    };
    for (const ir::TileId id : far_ends) {
      add_core(id);
      if (tiles_[id].kind == TileKind::core || id == origin) continue;
      for (const auto& beyond : demands_[id].far_ends) std::ranges::for_each(beyond, add_core);
    }
    return columns;
  }

  int best_column(ir::TileId id) const {
    std::vector<std::pair<int, int>> spans;
    double sum = 0;
    double count = 0;
    for (const auto& far_ends : demands_[id].far_ends) {
      const std::vector<int> columns = core_columns(far_ends, id);
      if (columns.empty()) continue;
      spans.emplace_back(std::ranges::min(columns), std::ranges::max(columns));
      sum += std::accumulate(columns.begin(), columns.end(), 0);
      count += static_cast<double>(columns.size());
    }
    if (spans.empty()) return 0;
    std::vector<std::tuple<int, double, int>> ranked;
    for (int column = 0; column < design_.device.columns(); ++column) {
      int sideways = 0;
      for (const auto& [west, east] : spans)
        sideways += std::abs(column - std::clamp(column, west, east));
      ranked.emplace_back(sideways, std::abs(column - sum / count), column);
    }
    return std::get<2>(std::ranges::min(ranked));
  }

  void place_near_cores(ir::TileId id) {
    const TileKind kind = tiles_[id].kind;
    const int row = kind == TileKind::shim ? 0 : 1;
    const int wanted = tiles_[id].column ? *tiles_[id].column : best_column(id);
    const Demand& demand = demands_[id];
    std::vector<std::tuple<int, std::size_t, int>> ranked;
    for (int column = 0; column < design_.device.columns(); ++column) {
      const auto& streams = slots_[at(id, column, row).position()].streams;
      const auto has_room = [&](int direction) {
        return std::ssize(streams[direction]) + demand.channels(direction) <=
               limits_of(kind).dma_channels;
      };
      if (has_room(0) && has_room(1)) {
        ranked.emplace_back(std::abs(column - wanted), streams[0].size() + streams[1].size(),
                            column);
      }
    }
    if (ranked.empty()) throw Error(no_free_channels(id, row));
    tiles_[id] = at(id, std::get<2>(std::ranges::min(ranked)), row);
    occupy(id);
  }

  Diagnostic no_free_channels(ir::TileId id, int row) const {
    const TileKind kind = tiles_[id].kind;
    const Demand& demand = demands_[id];
    Diagnostic error{
        Kind::channels, tiles_[id].where,
        fmt::format(
            "no {} of {} has {} input and {} output DMA channels left; each has {} of either",
            name_of(kind), design_.device.name(), demand.channels(0), demand.channels(1),
            limits_of(kind).dma_channels)};
    for (const int direction : {0, 1}) {
      if (demand.channels(direction) == 0) continue;
      for (const StreamUse& use : demand.streams[direction]) {
        error.notes.push_back(
            {use.where, fmt::format("{} needs an {}", use.name, direction_names[direction])});
      }
      for (int column = 0; column < design_.device.columns(); ++column) {
        std::vector<std::string> names;
        for (const StreamUse& use : slots_[at(id, column, row).position()].streams[direction]) {
          names.push_back(use.name);
        }
        if (names.empty()) continue;
        error.notes.push_back(
            {error.where, fmt::format("the {}s of ({}, {}) carry {}", direction_names[direction],
                                      column, row, fmt::join(names, ", "))});
      }
    }
    error.notes.push_back({error.where, kind == TileKind::shim
                                            ? "use more columns, or carry several fifos in one "
                                              "stream and split or join it in a memory tile"
                                            : "use more columns, or fewer branches"});
    return error;
  }

  const ir::Design& design_;
  std::vector<ir::Tile>& tiles_;
  std::vector<Demand> demands_;
  std::vector<Slot> slots_;
};

}  // namespace

void place(ir::Design& design) { Placer(design).run(); }

}  // namespace ironsand
