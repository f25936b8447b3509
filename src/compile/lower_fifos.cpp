#include <algorithm>
#include <map>
#include <tuple>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Buffers on one tile, with a pair of locks for each slice of an object.
struct Pool {
  ir::EndId owner;  ///< The end whose type and depth it has.
  ir::TileId tile;
  int depth;
  int slices = 1;
  int repeat = 1;
  std::vector<ir::BufferId> buffers = {};
  std::vector<ir::LockId> free = {}, full = {};
};

struct Slice {
  int index;
  std::int64_t offset, length;
};

class FifoLowering {
 public:
  explicit FifoLowering(ir::Design& design)
      : design_(design),
        largest_acquire_(design.ends.size()),
        pool_of_(design.ends.size(), ir::none) {
    for (const ir::Core& core : design.cores) {
      ir::walk(core.body.block, [&](const ir::Op& op) {
        if (const auto* acquire = op.as<ir::Acquire>()) {
          int& largest = largest_acquire_[acquire->end];
          largest = std::max(largest, static_cast<int>(acquire->results.size()));
        }
      });
    }
  }

  void run() {
    for (const ir::Link& link : design_.links) plan_link(link);
    for (const ir::Fifo& fifo : design_.fifos) plan_fifo(fifo);

    std::vector<Pool*> in_order;
    in_order.reserve(pools_.size());
    for (Pool& pool : pools_) in_order.push_back(&pool);
    std::ranges::sort(in_order, {}, [&](const Pool* pool) { return turn_of(*pool); });
    for (Pool* pool : in_order) fill_pool(*pool);

    for (ir::FifoId id = 0; id < std::ssize(design_.fifos); ++id) connect(id);
  }

 private:
  /// The device's compiler takes the fifos as they are declared, each from its producer and then
  /// from its last consumer to its first. On memory tiles it takes the largest objects first, so
  /// that small ones are what spills to a neighbour. Addresses and lock numbers follow this order.
  std::tuple<std::int64_t, ir::FifoId, std::ptrdiff_t> turn_of(const Pool& pool) const {
    const ir::FifoEnd& owner = design_.ends[pool.owner];
    const std::vector<ir::EndId>& ends = design_.fifos[owner.fifo].ends;
    const bool can_spill = design_.tiles[pool.tile].kind == TileKind::memory;
    return {can_spill ? -design_.type_of(pool.owner).bytes() : 0, owner.fifo,
            owner.is_producer ? 0 : ends.end() - std::ranges::find(ends, pool.owner)};
  }

  /// A fifo between a worker and a link of one to one can have the link's tile as its delegate.
  /// The worker then uses the link's own buffers.
  bool lends_links_pool(ir::EndId linked) const {
    const ir::Link& link = design_.links[design_.ends[linked].link];
    const ir::Fifo& fifo = design_.fifo_of(linked);
    const auto is_linked = [&](ir::EndId end) { return design_.ends[end].link != ir::none; };
    return fifo.delegate != ir::none && std::ranges::count_if(fifo.ends, is_linked) == 1 &&
           design_.tiles[fifo.delegate].column == design_.tiles[link.tile].column &&
           design_.tiles[fifo.delegate].row == design_.tiles[link.tile].row &&
           link.sources.size() + link.targets.size() == 2 &&
           design_.type_of(link.sources.front()) == design_.type_of(link.targets.front());
  }

  bool shares_memory(const ir::Fifo& fifo) const {
    const FifoOptions& options = fifo.options;
    if (fifo.ends.size() != 2 || options.via_dma || options.repeat_count || options.consumer_type ||
        options.stream_ends != StreamEnds::none) {
      return false;
    }
    const bool needs_dma = std::ranges::any_of(fifo.ends, [&](ir::EndId end) {
      return !design_.ends[end].dims.empty() ||
             (design_.ends[end].link != ir::none && !lends_links_pool(end)) ||
             design_.tile_of(end).kind == TileKind::shim;
    });
    const ir::Tile& producer = design_.tile_of(fifo.ends[0]);
    const ir::Tile& consumer = design_.tile_of(fifo.ends[1]);
    return !needs_dma && (ir::can_reach(producer, consumer) || ir::can_reach(consumer, producer));
  }

  int buffer_count(ir::EndId id) const {
    const ir::FifoEnd& end = design_.ends[id];
    const ir::Fifo& fifo = design_.fifo_of(id);
    const int largest = largest_acquire_[id];
    if (design_.has_depth_list(fifo) || largest == 0 || (largest == 1 && end.depth == 1) ||
        (end.is_producer && !fifo.options.initial_values.empty())) {
      return end.depth;
    }
    return largest + 1;
  }

  void add_pool(Pool pool, std::span<const ir::EndId> ends) {
    for (const ir::EndId end : ends) {
      pool_of_[end] = static_cast<int>(pools_.size());
      if (largest_acquire_[end] > std::max(pool.depth, design_.ends[end].depth)) {
        const ir::Fifo& fifo = design_.fifo_of(end);
        reject(fifo.where, "a worker acquires {} of '{}' at once, and it has only {}",
               counted(largest_acquire_[end], "object"), fifo.name(), pool.depth);
      }
    }
    pools_.push_back(std::move(pool));
  }

  void plan_link(const ir::Link& link) {
    const ir::EndId in = link.sources.front();
    const ir::EndId out = link.targets.front();
    const FifoOptions& sent = design_.fifo_of(out).options;
    const bool out_is_larger = design_.type_of(out).elements() > design_.type_of(in).elements();
    const bool out_owns = link.sources.size() > 1 ||
                          (link.targets.size() == 1 && (!sent.initial_values.empty() ||
                                                        (out_is_larger && sent.padding.empty())));
    const ir::EndId owner = out_owns ? out : in;
    std::vector<ir::EndId> ends = link.sources;
    ends.insert(ends.end(), link.targets.begin(), link.targets.end());
    const int slices = static_cast<int>(ends.size()) - 1;
    for (const ir::Fifo* fifo : {&design_.fifo_of(in), &design_.fifo_of(out)}) {
      if (shares_memory(*fifo)) ends.insert(ends.end(), fifo->ends.begin(), fifo->ends.end());
    }
    add_pool({owner, link.tile, design_.ends[owner].depth, slices, sent.repeat_count.value_or(1)},
             ends);
  }

  void plan_fifo(const ir::Fifo& fifo) {
    if (shares_memory(fifo)) return plan_shared(fifo);
    if (fifo.delegate != ir::none) {
      reject(fifo.where, "'{}' goes over a stream, so it cannot have a delegate tile", fifo.name());
    }
    for (const ir::EndId id : fifo.ends) {
      const ir::FifoEnd& end = design_.ends[id];
      if (pool_of_[id] != ir::none || design_.is_stream_port(id) ||
          design_.tile_of(id).kind == TileKind::shim) {
        continue;
      }
      const int repeat = end.is_producer ? fifo.options.repeat_count.value_or(1) : 1;
      add_pool({id, end.tile, buffer_count(id), 1, repeat}, {&id, 1});
    }
  }

  void plan_shared(const ir::Fifo& fifo) {
    const ir::FifoEnd& producer = design_.ends[fifo.ends[0]];
    const ir::FifoEnd& consumer = design_.ends[fifo.ends[1]];
    const auto both_reach = [&](ir::TileId home) {
      return ir::can_reach(design_.tiles[producer.tile], design_.tiles[home]) &&
             ir::can_reach(design_.tiles[consumer.tile], design_.tiles[home]);
    };
    ir::TileId home = both_reach(producer.tile) ? producer.tile : consumer.tile;
    if (fifo.delegate != ir::none) home = fifo.delegate;
    if (!both_reach(home)) {
      fail(Kind::placement, fifo.where, "the ends of '{}' cannot both reach its delegate tile {}",
           fifo.name(), design_.tiles[home].text());
    }
    if (pool_of_[fifo.producer()] != ir::none) return;  // It has the pool of its link.
    add_pool({fifo.producer(), home, producer.depth}, fifo.ends);
  }

  /// The pool's own tile if there is room, else for a memory tile the emptier neighbour with room.
  ir::TileId tile_with_room(ir::TileId home, std::int64_t bytes) {
    const ir::Tile tile = design_.tiles[home];
    const auto used = [&](int column) -> std::int64_t& { return memory_tile_bytes_[column]; };
    const auto has_room = [&](int column) {
      return design_.device.contains(column, 1) &&
             used(column) + bytes <= limits_of(TileKind::memory).memory_bytes;
    };
    if (tile.kind != TileKind::memory) return home;
    int column = *tile.column;
    if (!has_room(column)) {
      const int west = column - 1;
      const int east = column + 1;
      if (has_room(west)) column = west;
      if (has_room(east) && (column != west || used(east) < used(west))) column = east;
    }
    used(column) += bytes;
    if (column == tile.column) return home;
    design_.tiles.push_back({TileKind::memory, column, 1, tile.where});
    return static_cast<int>(design_.tiles.size()) - 1;
  }

  void fill_pool(Pool& pool) {
    const ir::Fifo& fifo = design_.fifo_of(pool.owner);
    const ir::FifoEnd& owner = design_.ends[pool.owner];
    const Type& type = design_.type_of(pool.owner);
    const bool starts_full = owner.is_producer && !fifo.options.initial_values.empty();
    for (int i = 0; i < pool.depth; ++i) {
      pool.buffers.push_back(static_cast<int>(design_.buffers.size()));
      design_.buffers.push_back(
          {.name = fmt::format("{}_{}", fifo.name(), i),
           .tile = tile_with_room(pool.tile, type.bytes()),
           .type = type,
           .where = fifo.where,
           .initial_value = starts_full ? fifo.options.initial_values[i] : Tensor(),
           .end = pool.owner});
    }
    // With nothing to refill them, initial values can be sent again only if no lock guards them.
    const bool replays =
        starts_full && fifo.iteration_count.value_or(1) > 1 && owner.link == ir::none;
    if (!fifo.options.synchronized || replays) return;
    const auto add_lock = [&](ir::Lock::Role role, bool is_set) {
      design_.locks.push_back(
          {"", pool.tile, fifo.where, is_set ? pool.depth * pool.repeat : 0, {}, role, pool.owner});
      return static_cast<int>(design_.locks.size()) - 1;
    };
    for (int slice = 0; slice < pool.slices; ++slice) {
      pool.free.push_back(add_lock(ir::Lock::Role::free_objects, !starts_full));
      pool.full.push_back(add_lock(ir::Lock::Role::full_objects, starts_full));
    }
  }

  /// The parts of each object of its pool that an end moves, in order.
  std::vector<Slice> slices_of(ir::EndId id, const Pool& pool) const {
    const std::int64_t whole = design_.type_of(pool.owner).elements();
    if (pool.slices == 1) return {{0, 0, std::max(whole, design_.type_of(id).elements())}};
    const ir::Link& link = design_.links[design_.ends[id].link];
    const auto& branches = link.sources.size() > 1 ? link.sources : link.targets;
    std::vector<Slice> slices;
    for (int i = 0; i < pool.slices; ++i) {
      const std::int64_t stop = i + 1 < pool.slices ? link.offsets[i + 1] : whole;
      if (id == pool.owner || id == branches[i]) {
        slices.push_back({i, link.offsets[i], stop - link.offsets[i]});
      }
    }
    return slices;
  }

  void add_chain(ir::EndId id, const ir::Channel& channel) {
    const Pool& pool = pools_[pool_of_[id]];
    const ir::FifoEnd& end = design_.ends[id];
    const ir::Fifo& fifo = design_.fifo_of(id);
    const bool sends = end.is_producer;
    const bool stops = fifo.iteration_count && design_.tile_of(id).kind == TileKind::memory;
    const std::vector<Slice> slices = slices_of(id, pool);
    // A ring of one descriptor repeats by itself, until the lock's units are used up.
    const int copies = sends && (pool.depth * slices.size() > 1 || stops) ? pool.repeat : 1;

    ir::Descriptor model{.where = fifo.where};
    for (const Dim& dim : end.dims) model.dims.push_back({{dim.size}, {dim.stride}});
    if (sends) model.padding = fifo.options.padding;
    ir::Chain chain{{}, {stops ? *fifo.iteration_count : 1}, sends ? fifo.pad_word() : 0};
    for (const ir::BufferId buffer : pool.buffers) {
      for (int copy = 0; copy < copies; ++copy) {
        for (const Slice& slice : slices) {
          ir::Descriptor& descriptor = chain.descriptors.emplace_back(model);
          descriptor.buffer = buffer;
          descriptor.offset = {slice.offset};
          descriptor.length = {slice.length};
          descriptor.next = static_cast<int>(chain.descriptors.size());
          if (pool.free.empty()) continue;
          const int units = sends ? 1 : pool.repeat;
          descriptor.acquire = {(sends ? pool.full : pool.free)[slice.index], units};
          descriptor.release = {(sends ? pool.free : pool.full)[slice.index], units};
        }
      }
    }
    chain.descriptors.back().next = stops ? ir::none : 0;
    design_.dmas.push_back({channel, std::move(chain), fifo.where, id});
  }

  void add_ring(ir::EndId id) {
    const Pool& pool = pools_[pool_of_[id]];
    ir::FifoEnd& end = design_.ends[id];
    end.ring = {pool.buffers, ir::none, ir::none, pool.repeat};
    if (pool.free.empty()) return;
    end.ring.take = (end.is_producer ? pool.free : pool.full).front();
    end.ring.give = (end.is_producer ? pool.full : pool.free).front();
  }

  void connect(ir::FifoId id) {
    const ir::Fifo& fifo = design_.fifos[id];
    for (const ir::EndId end : fifo.ends) {
      if (pool_of_[end] != ir::none && design_.ends[end].link == ir::none) add_ring(end);
    }
    if (shares_memory(fifo)) return;
    std::vector<ir::Port> ports;
    for (const ir::EndId end_id : fifo.ends) {
      const ir::FifoEnd& end = design_.ends[end_id];
      if (design_.is_stream_port(end_id)) {
        ports.push_back({end.tile, PortKind::core, fifo.options.stream_port});
        continue;
      }
      const ir::Channel channel{end.tile, end.is_producer ? Direction::send : Direction::receive,
                                ir::none};
      ports.push_back({end.tile, PortKind::dma, ir::none});
      if (pool_of_[end_id] == ir::none) {
        design_.shim_ports.push_back({fifo.name(), channel, fifo.where, end_id});
      } else {
        add_chain(end_id, channel);
      }
    }
    design_.flows.push_back({.source = ports.front(),
                             .targets = {ports.begin() + 1, ports.end()},
                             .where = fifo.where,
                             .fifo = id});
  }

  ir::Design& design_;
  std::vector<int> largest_acquire_;
  std::vector<int> pool_of_;
  std::vector<Pool> pools_;
  std::map<int, std::int64_t> memory_tile_bytes_;
};

}  // namespace

void lower_fifos(ir::Design& design) { FifoLowering(design).run(); }

}  // namespace ironsand
