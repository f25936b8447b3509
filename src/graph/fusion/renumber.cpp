#include "graph/fusion/renumber.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ironsand::fusion {
namespace {

/// The new id for each old one of a table. If it is empty, ids stay as they are.
struct IdMap {
  void operator()(int& id) const {
    if (id != ir::none && !ids.empty()) id = ids[id];
  }
  void operator()(std::vector<int>& all) const {
    for (int& id : all) (*this)(id);
  }

  std::vector<int> ids = {};
};

struct Renumbering {
  IdMap tile = {}, buffer = {}, lock = {}, kernel = {}, fifo = {}, end = {}, link = {}, value = {};

  template <class... Parts>
  void values(Parts&... parts) const {
    (value(parts), ...);
  }

  void operator()(ir::Constant& op) const { values(op.result); }
  void operator()(ir::Binary& op) const { values(op.result, op.left, op.right); }
  void operator()(ir::Unary& op) const { values(op.result, op.source); }
  void operator()(ir::Cast& op) const { values(op.result, op.source); }
  void operator()(ir::Select& op) const {
    values(op.result, op.condition, op.if_true, op.if_false);
  }
  void operator()(ir::View& op) const { values(op.result, op.source, op.offsets); }
  void operator()(ir::Reinterpret& op) const { values(op.result, op.source, op.byte_offset); }
  void operator()(ir::Load& op) const { values(op.result, op.array, op.indices); }
  void operator()(ir::Store& op) const { values(op.value, op.array, op.indices); }
  void operator()(ir::Copy& op) const { values(op.source, op.target); }
  void operator()(ir::For& op) const {
    values(op.index, op.start, op.stop, op.step, op.initial, op.carried, op.yielded, op.results,
           op.proceeds);
  }
  void operator()(ir::If& op) const {
    values(op.condition, op.results, op.then_yielded, op.else_yielded);
  }
  void operator()(ir::Require& op) const { values(op.condition); }
  void operator()(ir::Print& op) const { values(op.values, op.asserted); }
  void operator()(ir::StartTask& op) const { values(op.task); }
  void operator()(ir::AwaitTask& op) const { values(op.task); }
  void operator()(ir::FreeTask& op) const { values(op.task); }
  void operator()(ir::AwaitToken& op) const { end(op.target.end); }
  void operator()(ir::Release& op) const { end(op.end); }
  void operator()(ir::UseLock& op) const { lock(op.lock); }
  void operator()(ir::SetLock& op) const { lock(op.lock); }
  void operator()(ir::BufferRef& op) const {
    values(op.result);
    buffer(op.buffer);
  }
  void operator()(ir::WriteParameter& op) const {
    values(op.value);
    buffer(op.buffer);
  }
  void operator()(ir::Call& op) const {
    values(op.arguments);
    kernel(op.kernel);
  }
  void operator()(ir::Acquire& op) const {
    values(op.results);
    end(op.end);
  }
  void operator()(ir::ConfigureTask& op) const {
    values(op.result, op.chain.runs.value);
    end(op.target.end);
    for (ir::Descriptor& own : op.chain.descriptors) {
      values(own.host, own.offset.value, own.length.value);
      for (ir::Level& level : own.dims) values(level.size.value, level.stride.value);
      buffer(own.buffer);
      if (own.acquire) lock(own.acquire->lock);
      if (own.release) lock(own.release->lock);
    }
  }
  /// The other operations name registers or devices, and `require_movable` refuses them.
  template <class Other>
  void operator()(Other& /*op*/) const {}

  void apply(ir::Body& body) const {
    ir::walk(body.block, [&](ir::Op& op) { std::visit(*this, op.what); });
    for (ir::ValueInfo& info : body.values) {
      buffer(info.buffer);
      end(info.end);
      value(info.root);
    }
  }

  void apply(ir::Design& design) const {
    for (ir::Buffer& own : design.buffers) tile(own.tile);
    for (ir::Lock& own : design.locks) tile(own.tile);
    for (ir::Core& own : design.cores) {
      tile(own.tile);
      apply(own.body);
    }
    for (ir::Cascade& own : design.cascades) {
      tile(own.source);
      tile(own.target);
    }
    for (ir::Fifo& own : design.fifos) {
      tile(own.delegate);
      end(own.ends);
    }
    for (ir::FifoEnd& own : design.ends) {
      fifo(own.fifo);
      tile(own.tile);
      link(own.link);
    }
    for (ir::Link& own : design.links) {
      end(own.sources);
      end(own.targets);
      tile(own.tile);
    }
    apply(design.sequence);
  }
};

template <class Node>
IdMap ids_after(const std::vector<Node>& earlier, const std::vector<Node>& added) {
  IdMap map{std::vector<int>(added.size())};
  std::iota(map.ids.begin(), map.ids.end(), static_cast<int>(earlier.size()));
  return map;
}

template <class Node>
void move_onto(std::vector<Node>& target, std::vector<Node>& source) {
  std::ranges::move(source, std::back_inserter(target));
}

/// Erases the nodes that are not kept.
template <class Node>
IdMap keep_only(std::vector<Node>& nodes, const std::vector<bool>& is_kept) {
  IdMap map;
  std::vector<Node> kept;
  for (std::size_t id = 0; id < nodes.size(); ++id) {
    map.ids.push_back(is_kept[id] ? static_cast<int>(kept.size()) : ir::none);
    if (is_kept[id]) kept.push_back(std::move(nodes[id]));
  }
  nodes = std::move(kept);
  return map;
}

}  // namespace

ir::Body append_array(ir::Design& whole, ir::Design part) {
  Renumbering moved{.tile = ids_after(whole.tiles, part.tiles),
                    .buffer = ids_after(whole.buffers, part.buffers),
                    .lock = ids_after(whole.locks, part.locks),
                    .fifo = ids_after(whole.fifos, part.fifos),
                    .end = ids_after(whole.ends, part.ends),
                    .link = ids_after(whole.links, part.links)};
  for (const Kernel& kernel : part.kernels) {
    const auto id = std::ranges::find(whole.kernels, kernel) - whole.kernels.begin();
    if (id == std::ssize(whole.kernels)) whole.kernels.push_back(kernel);
    moved.kernel.ids.push_back(static_cast<int>(id));
  }
  moved.apply(part);
  move_onto(whole.tiles, part.tiles);
  move_onto(whole.buffers, part.buffers);
  move_onto(whole.locks, part.locks);
  move_onto(whole.cores, part.cores);
  move_onto(whole.cascades, part.cascades);
  move_onto(whole.fifos, part.fifos);
  move_onto(whole.ends, part.ends);
  move_onto(whole.links, part.links);
  return std::move(part.sequence);
}

ir::Block import_code(ir::Body& target, const ir::Body& source,
                      const std::vector<ir::ValueId>& parameters) {
  Renumbering moved{.value = {parameters}};
  for (std::size_t id = parameters.size(); id < source.values.size(); ++id) {
    moved.value.ids.push_back(static_cast<int>(target.values.size() + id - parameters.size()));
  }
  ir::Body copy = source;
  moved.apply(copy);
  target.values.insert(target.values.end(), copy.values.begin() + std::ssize(parameters),
                       copy.values.end());
  return std::move(copy.block);
}

void drop_unused(ir::Design& design) {
  std::vector<bool> has_ends, is_listed(design.ends.size()), is_used(design.tiles.size());
  has_ends.reserve(design.fifos.size());
  for (const ir::Fifo& fifo : design.fifos) {
    has_ends.push_back(!fifo.ends.empty());
    for (const ir::EndId end : fifo.ends) {
      is_listed[end] = true;
      is_used[design.ends[end].tile] = true;
      if (fifo.delegate != ir::none) is_used[fifo.delegate] = true;
    }
  }
  for (const ir::Core& core : design.cores) is_used[core.tile] = true;
  for (const ir::Buffer& buffer : design.buffers) is_used[buffer.tile] = true;
  for (const ir::Lock& lock : design.locks) is_used[lock.tile] = true;
  for (const ir::Link& link : design.links) is_used[link.tile] = true;
  const Renumbering closed_up{.tile = keep_only(design.tiles, is_used),
                              .fifo = keep_only(design.fifos, has_ends),
                              .end = keep_only(design.ends, is_listed)};
  closed_up.apply(design);
}

}  // namespace ironsand::fusion
