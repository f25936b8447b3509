#include "design/tracer/builder.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "core/fail.hpp"

namespace ironsand {
namespace {

std::vector<const detail::EndNode*> connected_ends(const detail::FifoNode& fifo) {
  if (fifo.producer == nullptr) reject(fifo.where, "fifo '{}' has no producer", fifo.options.name);
  if (fifo.consumers.empty()) reject(fifo.where, "fifo '{}' has no consumer", fifo.options.name);
  std::vector<const detail::EndNode*> ends = {fifo.producer};
  ends.insert(ends.end(), fifo.consumers.begin(), fifo.consumers.end());
  for (const detail::EndNode* end : ends) {
    if (!end->tile) {
      reject(end->where, "this {} of '{}' is not used by a worker, a link or the sequence",
             end->is_producer ? "producer" : "consumer", fifo.options.name);
    }
  }
  return ends;
}

/// Gives the nodes that have automatic names the lowest numbers that clash with no given name, in
/// the order in which they were made.
template <class Node>
void renumber(const std::vector<Node*>& nodes, const std::string& prefix,
              const std::set<std::string>& given) {
  std::map<std::int64_t, std::vector<Node*>> by_number;
  for (Node* node : nodes) {
    if (node->automatic_name) by_number[node->automatic_name->number].push_back(node);
  }
  std::int64_t next = 0;
  const auto name_of = [&](const Node* node) {
    return AutomaticName{next, node->automatic_name->suffix}.text(prefix);
  };
  for (const auto& [number, family] : by_number) {
    while (std::ranges::any_of(family, [&](Node* node) { return given.contains(name_of(node)); }))
      ++next;
    for (Node* node : family) node->options.name = name_of(node);
    ++next;
  }
}

}  // namespace

ir::TileId Builder::id_of(const Tile& tile) {
  const Tile::Node& node = *tile.node_;
  const auto [entry, is_new] = ids_.try_emplace(&node, std::ssize(design.tiles));
  if (!is_new) return entry->second;
  kept_.push_back(tile.node_);
  const auto same = std::ranges::find_if(design.tiles, [&](const ir::Tile& other) {
    return other.is_placed() && other.column == node.column && other.row == node.row;
  });
  entry->second = static_cast<int>(same - design.tiles.begin());
  if (same == design.tiles.end())
    design.tiles.push_back({node.kind, node.column, node.row, node.where});
  if (node.allocation != AllocationScheme::automatic) {
    design.tiles[entry->second].allocation = node.allocation;
  }
  return entry->second;
}

ir::BufferId Builder::id_of(const Buffer& buffer, Location use) {
  const Buffer::Node& node = *buffer.node_;
  if (const auto known = ids_.find(&node); known != ids_.end()) return known->second;
  const auto tile = buffer.tile();
  if (!tile)
    reject(use, "buffer '{}' is on no tile; give it one, or use it in a worker first",
           buffer.name());
  buffers_.push_back(buffer);
  design.buffers.push_back({node.options.name, id_of(*tile), node.type, node.where,
                            node.options.initial_value, node.options.runtime_parameter,
                            node.options.address, ir::none, node.options.bank});
  return ids_[&node] = static_cast<int>(design.buffers.size()) - 1;
}

ir::LockId Builder::id_of(const Lock& lock) {
  const Lock::Node& node = *lock.node_;
  if (const auto known = ids_.find(&node); known != ids_.end()) return known->second;
  kept_.push_back(lock.node_);
  design.locks.push_back({node.options.name, id_of(node.tile), node.where,
                          node.options.initial_value, node.options.id});
  return ids_[&node] = static_cast<int>(design.locks.size()) - 1;
}

ir::KernelId Builder::id_of(const Kernel& kernel) {
  const auto id = std::ranges::find(design.kernels, kernel) - design.kernels.begin();
  if (id == std::ssize(design.kernels)) design.kernels.push_back(kernel);
  return static_cast<int>(id);
}

ir::EndId Builder::id_of(const FifoEnd& end) {
  const detail::EndNode* node = &detail::EndNode::of(end);
  if (!ids_.contains(node)) {
    kept_.push_back(end.node_);
    used_fifos_.push_back(node->fifo);
  }
  return id_of(node);
}

ir::EndId Builder::id_of(const detail::EndNode* end) {
  const auto [entry, is_new] = ids_.try_emplace(end, std::ssize(design.ends));
  if (is_new) design.ends.emplace_back();
  return entry->second;
}

ir::Channel Builder::channel_of(const Channel& channel) {
  return {id_of(channel.tile), channel.direction, channel.index};
}

ir::Port Builder::port_of(const Port& port) { return {id_of(port.tile), port.kind, port.channel}; }

ir::LockId Builder::barrier_lock(const Barrier& barrier, const Tile& worker, Location use) {
  BarrierLocks& entry = barriers_[barrier.declared_.get()];
  const ir::TileId tile = id_of(worker);
  for (const ir::LockId lock : entry.locks) {
    if (design.locks[lock].tile == tile) return lock;
  }
  if (entry.closed) {
    reject<StateError>(use, "the sequence has already set this barrier; add the workers before it");
  }
  kept_.push_back(barrier.declared_);
  entry.locks.push_back(static_cast<int>(design.locks.size()));
  design.locks.push_back(
      {.name = "", .tile = tile, .where = *barrier.declared_, .role = ir::Lock::Role::barrier});
  return entry.locks.back();
}

std::vector<ir::LockId> Builder::close_barrier(const Barrier& barrier) {
  kept_.push_back(barrier.declared_);
  BarrierLocks& entry = barriers_[barrier.declared_.get()];
  entry.closed = true;
  return entry.locks;
}

std::vector<detail::FifoNode*> Builder::reachable_fifos() const {
  std::vector<detail::FifoNode*> found;
  std::unordered_set<const detail::FifoNode*> seen;
  const auto reach = [&](detail::FifoNode* fifo) {
    if (seen.insert(fifo).second) found.push_back(fifo);
  };
  std::ranges::for_each(used_fifos_, reach);
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const detail::EndNode* end : connected_ends(*found[next])) {
      if (end->link == nullptr) continue;
      for (const detail::EndNode* source : end->link->sources) reach(source->fifo);
      for (const detail::EndNode* target : end->link->targets) reach(target->fifo);
    }
  }
  return found;
}

void Builder::settle_names(const std::vector<detail::FifoNode*>& fifos) {
  std::set<std::string> given;
  for (const ir::Lock& lock : design.locks) given.insert(lock.name);
  for (const ir::ShimPort& port : design.shim_ports) given.insert(port.name);
  std::vector<Buffer::Node*> buffers;
  for (const Buffer& buffer : buffers_) {
    buffers.push_back(buffer.node_.get());
    if (!buffer.node_->automatic_name) given.insert(buffer.name());
  }
  std::map<std::string, const detail::FifoNode*> by_earlier_name;
  for (const detail::FifoNode* fifo : fifos) {
    if (!fifo->automatic_name) {
      given.insert(fifo->options.name);
      continue;
    }
    by_earlier_name[fifo->options.name] = fifo;
    by_earlier_name[fifo->automatic_name->text(fifo_prefix)] = fifo;
  }
  renumber(fifos, fifo_prefix, given);
  renumber(buffers, buffer_prefix, given);

  for (std::size_t id = 0; id < buffers_.size(); ++id) {
    design.buffers[id].name = buffers_[id].name();
  }
  for_each_target([&](ir::TaskTarget& target, Location where) {
    const auto renamed = by_earlier_name.find(target.name);
    if (renamed == by_earlier_name.end()) return;
    if (given.contains(target.name)) {
      reject(where, "'{}' is also the default name of a fifo here; give that fifo a name",
             target.name);
    }
    target.name = renamed->second->options.name;
  });
}

void Builder::for_each_target(const std::function<void(ir::TaskTarget&, Location)>& visit) {
  for (ir::Sequence& sequence : sequences) {
    ir::walk(sequence.body.block, [&](ir::Op& op) {
      if (auto* task = op.as<ir::ConfigureTask>()) visit(task->target, op.where);
      if (auto* wait = op.as<ir::AwaitToken>()) visit(wait->target, op.where);
    });
  }
}

void Builder::add_fifo(const detail::FifoNode& fifo) {
  const auto id = static_cast<ir::FifoId>(design.fifos.size());
  if (!ids_.try_emplace(&fifo, id).second) return;
  design.fifos.push_back(
      {fifo.type, fifo.options, ir::none, fifo.iteration_count, {}, fifo.where, fifo.raw_pad_word});
  if (fifo.options.delegate_tile) design.fifos[id].delegate = id_of(*fifo.options.delegate_tile);
  const auto ends = connected_ends(fifo);
  for (const detail::EndNode* end : ends) {
    const ir::EndId end_id = id_of(end);
    design.fifos[id].ends.push_back(end_id);
    design.ends[end_id] = {
        .fifo = id,
        .is_producer = end->is_producer,
        .tile = id_of(*end->tile),
        .depth = *end->options.depth,
        .dims = end->is_producer ? fifo.options.to_stream : end->options.from_stream,
        .channel = end->options.channel,
        .where = end->attached_at};
  }
  for (const detail::EndNode* end : ends) {
    if (end->link != nullptr) add_link(*end->link);
  }
}

void Builder::add_link(const detail::LinkNode& node) {
  if (!ids_.try_emplace(&node, 0).second) return;
  ir::Link link{{}, {}, node.offsets, id_of(node.tile), node.where};
  for (const auto& [from, to] :
       {std::pair{&node.sources, &link.sources}, std::pair{&node.targets, &link.targets}}) {
    for (const detail::EndNode* end : *from) {
      add_fifo(*end->fifo);
      to->push_back(id_of(end));
    }
  }
  design.links.push_back(std::move(link));
}

void Builder::resolve_name(ir::TaskTarget& target, Location where) const {
  if (target.end != ir::none || target.channel) return;
  for (const ir::ShimPort& port : design.shim_ports) {
    if (port.name == target.name) {
      target.channel = port.channel;
      return;
    }
  }
  const auto fifo = std::ranges::find(design.fifos, target.name, &ir::Fifo::name);
  if (fifo == design.fifos.end()) reject(where, "no fifo or shim port is called '{}'", target.name);
  const auto end = std::ranges::find_if(
      fifo->ends, [&](ir::EndId id) { return design.tile_of(id).kind == TileKind::shim; });
  if (end == fifo->ends.end()) reject(where, "fifo '{}' has no end on a shim tile", target.name);
  target.end = *end;
}

Buffer Builder::buffer_named(const std::string& name, Location where) const {
  const auto found = std::ranges::find(buffers_, name, &Buffer::name);
  if (found == buffers_.end()) reject(where, "no buffer is called '{}'", name);
  return *found;
}

Direction Builder::shim_direction(const std::string& name, Location where) const {
  for (const ir::ShimPort& port : design.shim_ports) {
    if (port.name == name) return port.channel.direction;
  }
  for (const detail::FifoNode* fifo : used_fifos_) {
    if (fifo->options.name == name)
      return fifo->host_consumer != nullptr ? Direction::receive : Direction::send;
  }
  reject(where, "no fifo or shim port is called '{}'", name);
}

ir::Configuration Builder::finish(const std::string& name) {
  design.name = name;
  auto fifos = reachable_fifos();
  settle_names(fifos);
  // Ties in placement and in channel numbers go by this order, which is the device compiler's.
  std::ranges::stable_sort(fifos, {}, [](const auto* fifo) { return fifo->options.name; });
  for (const detail::FifoNode* fifo : fifos) {
    for (const detail::EndNode* end : connected_ends(*fifo)) id_of(*end->tile);
  }
  for (const detail::FifoNode* fifo : fifos) add_fifo(*fifo);
  for (int id = 0; id < std::ssize(design.links); ++id) {
    for (const ir::EndId end : design.links[id].sources) design.ends[end].link = id;
    for (const ir::EndId end : design.links[id].targets) design.ends[end].link = id;
  }
  for_each_target([&](ir::TaskTarget& target, Location where) { resolve_name(target, where); });
  return {std::move(design), std::move(sequences)};
}

}  // namespace ironsand
