#pragma once

// Collects the IR of one Program. Tiles, buffers, locks and fifos enter it when a body first uses
// them, so a design holds only what its bodies reach.

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "design/module.hpp"
#include "design/tracer/nodes.hpp"

namespace ironsand {

/// The IR of a Program under construction. It gives each handle an id when it is first met.
class Builder {
 public:
  Builder(Device device, Location where) : design{device, "", where} {}

  ir::TileId id_of(const Tile& tile);
  ir::BufferId id_of(const Buffer& buffer, Location use);
  ir::LockId id_of(const Lock& lock);
  ir::KernelId id_of(const Kernel& kernel);
  /// The end's entry is filled in by `finish`, when its whole fifo is known.
  ir::EndId id_of(const FifoEnd& end);
  ir::Channel channel_of(const Channel& channel);
  ir::Port port_of(const Port& port);

  ir::LockId barrier_lock(const Barrier& barrier, const Tile& worker, Location use);
  /// The locks of every worker so far. No later worker may use the barrier.
  std::vector<ir::LockId> close_barrier(const Barrier& barrier);

  Buffer buffer_named(const std::string& name, Location where) const;
  Direction shim_direction(const std::string& name, Location where) const;

  ir::Configuration finish(const std::string& name);

  ir::Design design;
  std::vector<ir::Sequence> sequences;

 private:
  struct BarrierLocks {
    std::vector<ir::LockId> locks;
    bool closed = false;
  };

  ir::EndId id_of(const detail::EndNode* end);
  std::vector<detail::FifoNode*> reachable_fifos() const;
  /// Numbers the unnamed fifos and buffers from 0, so that equal designs have equal text.
  void settle_names(const std::vector<detail::FifoNode*>& fifos);
  void add_fifo(const detail::FifoNode& fifo);
  /// Visits the target of every task and wait of the sequences.
  void for_each_target(const std::function<void(ir::TaskTarget&, Location)>& visit);
  void add_link(const detail::LinkNode& link);
  void resolve_name(ir::TaskTarget& target, Location where) const;

  /// Keyed by node. `kept_` stops an address from being used again for another.
  std::unordered_map<const void*, int> ids_;
  std::vector<std::shared_ptr<const void>> kept_;
  std::vector<detail::FifoNode*> used_fifos_;
  /// In the order of `design.buffers`.
  std::vector<Buffer> buffers_;
  std::map<const void*, BarrierLocks> barriers_;
};

}  // namespace ironsand
