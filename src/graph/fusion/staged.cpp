// Staged fusion: lanes that differ in number or in their objects meet in memory tiles.

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "core/fail.hpp"
#include "graph/fusion/edges.hpp"

namespace ironsand::fusion {
namespace {

/// A wide lane that takes `slot` elements from each of some narrow ones in turn. One such turn of
/// all of them is a round.
struct Interleaving {
  std::vector<const Lane*> lanes;
  std::int64_t slot;
};

std::optional<Interleaving> interleaving_of(const Lane& wide, const std::vector<Lane>& narrow) {
  Interleaving found{{}, 0};
  for (std::int64_t covered = 0; covered < wide.order.length();) {
    const Order rest = wide.order.slice(found.slot * std::ssize(found.lanes), wide.order.length());
    const auto next = std::ranges::find_if(
        narrow, [&](const Lane& lane) { return lane.order.shared_start(rest) > 0; });
    if (next == narrow.end()) return std::nullopt;
    if (found.lanes.empty()) found.slot = next->order.shared_start(rest);
    found.lanes.push_back(&*next);
    covered += next->order.length();
  }
  if (found.lanes.empty()) return std::nullopt;
  const std::int64_t length = found.lanes.front()->order.length();
  Order woven;
  for (std::int64_t first = 0; first < length; first += found.slot) {
    for (const Lane* lane : found.lanes) woven.append(lane->order.slice(first, found.slot));
  }
  const auto is_as_long = [&](const Lane* lane) { return lane->order.length() == length; };
  if (woven != wide.order || length % found.slot != 0 ||
      !std::ranges::all_of(found.lanes, is_as_long)) {
    return std::nullopt;
  }
  return found;
}

/// Makes links out of the ends that were at shims.
class Stager {
 public:
  Stager(ir::Design& design, const EdgeLanes& edge) : design_(design), edge_(edge) {}

  /// `wide` then sends a round at a time, which its readers receive in their own objects.
  void join(const Lane& wide, Interleaving parts) {
    const ir::FifoId id = design_.ends[wide.end].fifo;
    const Type object = design_.fifos[id].type;
    if (parts.lanes.size() == 1) {
      parts.slot = std::lcm(object.elements(), design_.type_of(parts.lanes[0]->end).elements());
    }
    const Type round{object.dtype, {parts.slot * std::ssize(parts.lanes)}};
    if (round.elements() % object.elements() != 0) {
      refuse(fmt::format("a round of {} is not whole objects of {}", round.text(), object.text()));
    }
    design_.fifos[id].type = round;
    if (round != object) design_.fifos[id].options.consumer_type = object;
    link(wide.end, ends_of(parts), parts.slot);
  }

  void split(const Lane& wide, const Interleaving& parts) {
    const Type& object = design_.type_of(wide.end);
    if (parts.slot * std::ssize(parts.lanes) != object.elements()) {
      refuse(fmt::format("its objects of {} are not each shared among the readers' lanes",
                         object.text()));
    }
    link(wide.end, ends_of(parts), parts.slot);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    reject(Location::unknown(), "{} cannot go through memory tiles: {}", edge_.name, reason);
  }

 private:
  std::vector<ir::EndId> ends_of(const Interleaving& parts) {
    std::vector<ir::EndId> ends;
    ends.reserve(parts.lanes.size());
    for (const Lane* lane : parts.lanes) ends.push_back(lane->end);
    return ends;
  }

  /// A fifo between two links. Returns its producer and its consumer.
  std::pair<ir::EndId, ir::EndId> add_fifo(const Type& type, Location where) {
    const auto id = static_cast<ir::FifoId>(design_.fifos.size());
    const auto first = static_cast<ir::EndId>(design_.ends.size());
    design_.fifos.push_back({.type = type,
                             .options = {.name = fmt::format("staged_{}", id)},
                             .iteration_count = {},
                             .ends = {first, first + 1},
                             .where = where});
    design_.ends.push_back({.fifo = id, .is_producer = true, .where = where});
    design_.ends.push_back({.fifo = id, .is_producer = false, .where = where});
    return {first, first + 1};
  }

  /// Each of `narrow` has `slot` elements of every object of `wide`.
  void link(ir::EndId wide, std::vector<ir::EndId> narrow, std::int64_t slot) {
    const Type round = design_.type_of(wide);
    const Location where = design_.fifo_of(wide).where;
    const bool is_join = design_.ends[wide].is_producer;
    const TileLimits& limits = limits_of(TileKind::memory);
    if (slot * size_of(round.dtype) % 4 != 0) refuse("a lane's share is not whole 4-byte words");
    if (round.bytes() > limits.memory_bytes) refuse("a round does not fit one");

    // With more lanes than a memory tile has channels, groups of them meet first.
    constexpr std::ptrdiff_t group = 4;
    std::vector<std::int64_t> offsets;
    std::vector<ir::EndId> branches;
    const bool has_two_levels = std::ssize(narrow) > limits.dma_channels;
    for (std::ptrdiff_t first = 0; first < std::ssize(narrow);
         first += has_two_levels ? group : 1) {
      offsets.push_back(first * slot);
      const std::ptrdiff_t count = has_two_levels ? std::min(group, std::ssize(narrow) - first) : 1;
      if (count == 1) {
        branches.push_back(narrow[first]);
        continue;
      }
      const auto [sender, receiver] = add_fifo({round.dtype, {count * slot}}, where);
      link(is_join ? sender : receiver, {narrow.begin() + first, narrow.begin() + first + count},
           slot);
      branches.push_back(is_join ? receiver : sender);
    }

    const auto tile = static_cast<ir::TileId>(design_.tiles.size());
    design_.tiles.push_back({TileKind::memory, {}, {}, where});
    ir::Link added{branches, {wide}, std::move(offsets), tile, where};
    if (!is_join) std::swap(added.sources, added.targets);
    branches.push_back(wide);
    for (const ir::EndId id : branches) {
      ir::FifoEnd& end = design_.ends[id];
      if (end.link != ir::none) refuse("two of its readers would each need a link of their own");
      end.tile = tile;
      end.link = static_cast<int>(design_.links.size());
      end.depth = 2 * round.bytes() <= limits.memory_bytes ? 2 : 1;
    }
    design_.links.push_back(std::move(added));
  }

  ir::Design& design_;
  const EdgeLanes& edge_;
};

}  // namespace

void stage_edge(ir::Design& design, const EdgeLanes& edge) {
  Stager stager(design, edge);
  std::set<ir::EndId> streamed;
  std::vector<std::pair<const Lane*, Type>> joined;
  std::vector<Lane> unfed;
  for (const Lane& read : edge.read) {
    const Type object = design.fifo_of(read.end).type;
    const auto same = std::ranges::find_if(joined, [&](const auto& other) {
      return other.first->goes_like(read) && other.second == object;
    });
    if (const Lane* twin = twin_of(design, read, edge)) {
      hand_over(design, design.ends[twin->end].fifo, read.end);
      streamed.insert(twin->end);
    } else if (!read.formula.empty()) {
      stager.refuse("its lanes depend on a bound, and differ");
    } else if (same != joined.end()) {
      hand_over(design, design.ends[same->first->end].fifo, read.end);
    } else if (const auto parts = interleaving_of(read, edge.written)) {
      stager.join(read, *parts);
      joined.emplace_back(&read, object);
    } else {
      unfed.push_back(read);
    }
  }
  for (const Lane& written : edge.written) {
    if (const auto parts = interleaving_of(written, unfed)) stager.split(written, *parts);
    if (design.ends[written.end].link != ir::none) continue;
    if (!streamed.contains(written.end)) stager.refuse("its lanes are neither joined nor split");
    stop_draining(design, written.end);
  }
  for (const Lane& read : unfed) {
    if (design.ends[read.end].link == ir::none) stager.refuse("a reader's lane gets nothing");
  }
}

}  // namespace ironsand::fusion
