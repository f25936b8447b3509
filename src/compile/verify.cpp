#include <algorithm>
#include <map>
#include <set>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

void verify_tiles(const ir::Design& design) {
  for (const ir::Tile& tile : design.tiles) {
    if (!design.device.contains(tile.column.value_or(0), tile.row.value_or(0))) {
      fail(Kind::placement, tile.where, "tile {} is not on {}, which has {} and {} rows",
           tile.text(), design.device.name(), counted(design.device.columns(), "column"),
           Device::rows);
    }
  }
  for (const ir::Core& core : design.cores) {
    const ir::Core* first = design.core_on(core.tile);
    if (first == &core) continue;
    throw Error({Kind::placement,
                 core.where,
                 fmt::format("two workers are on tile {}", design.tiles[core.tile].text()),
                 {{first->where, "the other is here; a tile has one core"}}});
  }
}

void verify_names(const ir::Design& design) {
  std::map<std::string_view, Location> declared;
  const auto declare = [&](const std::string& name, Location where) {
    const auto [first, is_new] = declared.try_emplace(name, where);
    if (is_new || name.empty()) return;
    throw Error({Kind::invalid,
                 where,
                 fmt::format("the name '{}' is used twice in one design", name),
                 {{first->second, "it is also given here"}}});
  };
  for (const ir::Fifo& fifo : design.fifos) declare(fifo.name(), fifo.where);
  for (const ir::Buffer& buffer : design.buffers) declare(buffer.name, buffer.where);
  for (const ir::Lock& lock : design.locks) declare(lock.name, lock.where);
  for (const ir::ShimPort& port : design.shim_ports) declare(port.name, port.where);
}

void verify_stream_ports(const ir::Design& design, const ir::Fifo& fifo) {
  const FifoOptions& options = fifo.options;
  if (options.stream_ends == StreamEnds::none) return;
  const bool has_pattern =
      std::ranges::any_of(fifo.ends, [&](ir::EndId end) { return !design.ends[end].dims.empty(); });
  if (fifo.ends.size() > 2 || has_pattern || options.repeat_count || fifo.iteration_count ||
      !options.initial_values.empty()) {
    reject(fifo.where,
           "'{}' ends at a core's stream port, so it has one consumer and no pattern, repeat, "
           "iteration count or initial values",
           fifo.name());
  }
  for (const ir::EndId end : fifo.ends) {
    if (!design.is_stream_port(end)) continue;
    if (design.tile_of(end).kind != TileKind::core || design.ends[end].channel) {
      reject(fifo.where, "a stream port of '{}' must be on a core, with no DMA channel",
             fifo.name());
    }
  }
}

void verify_fifo(const ir::Design& design, const ir::Fifo& fifo) {
  const FifoOptions& options = fifo.options;
  const auto refuse = [&](std::string_view why) {
    reject(fifo.where, "'{}' {}", fifo.name(), why);
  };
  const auto has_end_on = [&](TileKind kind) {
    return std::ranges::any_of(fifo.ends,
                               [&](ir::EndId end) { return design.tile_of(end).kind == kind; });
  };
  std::set<int> consuming_links;
  for (const ir::EndId end : fifo.ends) {
    if (design.tile_of(end).kind == TileKind::shim && !design.ends[end].dims.empty()) {
      refuse("has a layout transform at a shim; give the fill or drain an access pattern instead");
    }
    if (design.ends[end].link != ir::none && !design.ends[end].is_producer)
      consuming_links.insert(design.ends[end].link);
  }
  if (consuming_links.size() > 1) refuse("goes into two links; give each a fifo of its own");
  const TileKind sender = design.tile_of(fifo.producer()).kind;
  if (sender == TileKind::shim && (options.repeat_count || !options.initial_values.empty())) {
    refuse("is filled from the host, so it has no repeat count or initial values");
  }
  const int depth = design.ends[fifo.producer()].depth;
  if (!options.initial_values.empty() && std::ssize(options.initial_values) != depth) {
    refuse(fmt::format("has {} for {}",
                       counted(std::ssize(options.initial_values), "initial value"),
                       counted(depth, "buffer")));
  }
  if (fifo.iteration_count && !has_end_on(TileKind::memory)) {
    refuse("has an iteration count, which needs an end on a memory tile");
  }
  if (!options.padding.empty() && sender != TileKind::memory) {
    refuse("is padded, which only a memory tile can do as it sends");
  }
  if (fifo.pad_word() != 0 && options.padding.empty()) refuse("has a pad value and no padding");
  if (const auto& type = options.consumer_type) {
    if (type->dtype != fifo.type.dtype || fifo.type.elements() % type->elements() != 0) {
      refuse(
          fmt::format("sends {}, which does not divide into {}", fifo.type.text(), type->text()));
    }
  }
  verify_stream_ports(design, fifo);
}

void verify_link(const ir::Design& design, const ir::Link& link) {
  const bool is_join = link.sources.size() > 1;
  if (!is_join && link.targets.size() == 1) return;
  if (design.tiles[link.tile].kind != TileKind::memory) {
    reject(link.where, "a split or join needs a memory tile");
  }
  const ir::EndId wide = is_join ? link.targets.front() : link.sources.front();
  std::vector<std::int64_t> bounds = link.offsets;
  bounds.push_back(design.type_of(wide).elements());
  if (bounds.front() < 0 ||
      std::ranges::adjacent_find(bounds, std::greater_equal{}) != bounds.end()) {
    reject(link.where, "the offsets [{}] must rise, inside the {} of an object of '{}'",
           fmt::join(link.offsets, ", "), counted(bounds.back(), "element"),
           design.fifo_of(wide).name());
  }
  for (const ir::EndId target : link.targets) {
    if (design.fifo_of(target).options.repeat_count.value_or(1) !=
        design.fifo_of(link.targets.front()).options.repeat_count.value_or(1)) {
      reject(link.where, "the branches of a split must have one repeat count");
    }
  }
}

/// Objects acquired and released directly in a loop's body; inner loops make a count unknowable.
struct Balance {
  std::int64_t acquired = 0, released = 0;
  bool in_inner_loop = false;
  Location release = Location::unknown();
};

void tally(const ir::Block& block, bool in_inner_loop, std::map<ir::EndId, Balance>& balances) {
  for (const ir::Op& op : block) {
    if (const auto* loop = op.as<ir::For>()) {
      tally(loop->body, true, balances);
    } else if (const auto* branch = op.as<ir::If>()) {
      tally(branch->then, in_inner_loop, balances);
      tally(branch->otherwise, in_inner_loop, balances);
    } else if (const auto* acquire = op.as<ir::Acquire>()) {
      balances[acquire->end].acquired += std::ssize(acquire->results);
      balances[acquire->end].in_inner_loop |= in_inner_loop;
    } else if (const auto* release = op.as<ir::Release>()) {
      balances[release->end].released += release->count;
      balances[release->end].in_inner_loop |= in_inner_loop;
      balances[release->end].release = op.where;
    }
  }
}

void verify_core(const ir::Design& design, const ir::Core& core) {
  const auto verify_balance = [&](const ir::Block& block) {
    std::map<ir::EndId, Balance> balances;
    tally(block, false, balances);
    for (const auto& [end, balance] : balances) {
      if (design.is_stream_port(end)) {
        reject(core.where, "this end of '{}' is a stream port, which has no objects to acquire",
               design.fifo_of(end).name());
      }
      if (!balance.in_inner_loop && balance.released > balance.acquired) {
        reject(balance.release, "each pass releases {} of '{}' and acquires only {}",
               counted(balance.released, "object"), design.fifo_of(end).name(), balance.acquired);
      }
    }
  };
  verify_balance(core.body.block);
  ir::walk(core.body.block, [&](const ir::Op& op) {
    if (const auto* loop = op.as<ir::For>()) verify_balance(loop->body);
  });
}

void verify_cascades(const ir::Design& design) {
  std::set<const ir::Core*> sources, targets;
  for (const ir::Cascade& cascade : design.cascades) {
    const ir::Core* source = design.core_on(cascade.source);
    const ir::Core* target = design.core_on(cascade.target);
    if (source == nullptr || target == nullptr)
      reject(cascade.where, "a cascade needs a worker at each end");
    if (!sources.insert(source).second || !targets.insert(target).second) {
      reject(cascade.where, "a core has one cascade input and one output");
    }
  }
}

void verify_host_buffers(const ir::Design& design) {
  const auto parameters = std::span(design.sequence.values).first(design.sequence.parameter_count);
  const auto count = std::ranges::count_if(
      parameters, [](const ir::ValueInfo& value) { return !value.type.is_scalar(); });
  if (count > max_host_buffers) {
    reject<StateError>(design.sequence_where,
                       "the sequence takes {} host buffers, which exceeds the maximum of {}", count,
                       max_host_buffers);
  }
}

}  // namespace

void verify(const ir::Design& design) {
  verify_tiles(design);
  verify_names(design);
  for (const ir::Fifo& fifo : design.fifos) verify_fifo(design, fifo);
  for (const ir::Link& link : design.links) verify_link(design, link);
  for (const ir::Core& core : design.cores) verify_core(design, core);
  verify_cascades(design);
  verify_host_buffers(design);
}

void check_chained_links(const ir::Design& design, std::vector<Diagnostic>& warnings) {
  for (const ir::Fifo& fifo : design.fifos) {
    const auto is_linked = [&](ir::EndId end) { return design.ends[end].link != ir::none; };
    if (!is_linked(fifo.producer()) || std::ranges::count_if(fifo.ends, is_linked) < 2) continue;
    warnings.push_back(
        {Kind::invalid, fifo.where,
         fmt::format("'{}' goes from one link into another, which upstream's compiler takes only "
                     "in its revisions after August 2026; for earlier ones, put a worker between "
                     "the links",
                     fifo.name())});
  }
}

}  // namespace ironsand
