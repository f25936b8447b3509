// Split, join and forward: fifos that meet in one pool of buffers.

#include "core/fail.hpp"
#include "design/tracer/nodes.hpp"
#include "ironsand/design/fifo.hpp"

namespace ironsand {
namespace {

/// A narrow fifo of a link. Unless it has a name, it takes the wide one's with `suffix`.
ObjectFifo make_branch(const FifoEnd& wide, Branch branch, const std::string& suffix,
                       Location where) {
  FifoOptions options = std::move(branch.options);
  const bool is_unnamed = options.name.empty();
  options.depth = branch.depth.value_or(wide.depth());
  if (is_unnamed) options.name = wide.fifo().name() + suffix;
  ObjectFifo fifo(branch.type.value_or(wide.fifo().type()), std::move(options), where);
  const auto& stem = detail::FifoNode::of(wide.fifo()).automatic_name;
  if (stem && is_unnamed) {
    detail::FifoNode::of(fifo).automatic_name = AutomaticName{stem->number, stem->suffix + suffix};
  }
  return fifo;
}

std::vector<ObjectFifo> make_branches(const FifoEnd& wide, const std::vector<Branch>& branches,
                                      std::string_view kind, Location where) {
  std::vector<ObjectFifo> fifos;
  fifos.reserve(branches.size());
  for (const Branch& branch : branches) {
    fifos.push_back(make_branch(wide, branch, fmt::format("_{}{}", kind, fifos.size()), where));
  }
  return fifos;
}

std::vector<std::int64_t> offsets_of(const std::vector<Branch>& branches) {
  std::vector<std::int64_t> offsets;
  offsets.reserve(branches.size());
  for (const Branch& branch : branches) offsets.push_back(branch.offset);
  return offsets;
}

std::vector<Branch> equal_shares(const FifoEnd& wide, int ways, Location where) {
  const Type& type = wide.type();
  if (ways < 1 || type.elements() % ways != 0) {
    reject(where, "the objects of '{}', {}, have no {} equal shares", wide.fifo().name(),
           type.text(), ways);
  }
  const std::int64_t share = type.elements() / ways;
  std::vector<Branch> branches;
  branches.reserve(ways);
  for (int i = 0; i < ways; ++i) branches.push_back({i * share, Type{type.dtype, {share}}});
  return branches;
}

void require_side(const FifoEnd& end, bool producer, Location where) {
  if (end.is_producer() != producer) {
    reject(where, "this needs a {} of '{}', not its {}", producer ? "producer" : "consumer",
           end.fifo().name(), producer ? "consumer" : "producer");
  }
}

}  // namespace

void detail::Network::absorb(Network& other) {
  if (&other == this) return;
  for (FifoNode& fifo : other.fifos) fifo.network = this;
  fifos.splice(fifos.end(), other.fifos);
  ends.splice(ends.end(), other.ends);
  links.splice(links.end(), other.links);
  other.absorbed_by = shared_from_this();
}

void link(const std::vector<FifoEnd>& sources, const std::vector<FifoEnd>& targets,
          const std::vector<std::int64_t>& offsets, const std::optional<Tile>& tile,
          Location where) {
  if (sources.empty() || targets.empty()) reject(where, "a link needs a source and a target");
  if (sources.size() > 1 && targets.size() > 1) {
    reject(where, "a link can split or join, but not both");
  }
  const std::size_t ways = std::max(sources.size(), targets.size());
  if (ways > 1 && offsets.size() != ways) {
    reject(where, "a link of {} ways needs as many offsets, not {}", ways, offsets.size());
  }
  for (const FifoEnd& end : sources) require_side(end, false, where);
  for (const FifoEnd& end : targets) require_side(end, true, where);

  const Tile home = tile.value_or(Tile::any(TileKind::memory, where));
  detail::Network& network = *detail::EndNode::of(sources.front()).fifo->network;
  detail::LinkNode& node =
      network.links.emplace_back(detail::LinkNode{{}, {}, offsets, home, where});
  // The device's compiler ignores the offsets of a link from one fifo to one.
  if (ways == 1 && !offsets.empty()) node.offsets = {0};
  for (const auto& [from, to] : {std::pair{&sources, &node.sources}, {&targets, &node.targets}}) {
    for (const FifoEnd& end : *from) {
      end.attach(home, where);
      detail::EndNode& member = detail::EndNode::of(end);
      member.link = &node;
      to->push_back(&member);
      network.absorb(*member.fifo->network);
    }
  }
}

std::vector<ObjectFifo> FifoEnd::split(const std::vector<Branch>& branches,
                                       const std::optional<Tile>& tile, Location where) const {
  require_side(*this, false, where);
  std::vector<ObjectFifo> fifos = make_branches(*this, branches, "split", where);
  std::vector<FifoEnd> targets;
  targets.reserve(fifos.size());
  for (std::size_t i = 0; i < fifos.size(); ++i) {
    targets.push_back(fifos[i].prod({.channel = branches[i].channel}, where));
  }
  link({*this}, targets, offsets_of(branches), tile, where);
  return fifos;
}

std::vector<ObjectFifo> FifoEnd::join(const std::vector<Branch>& branches,
                                      const std::optional<Tile>& tile, Location where) const {
  require_side(*this, true, where);
  std::vector<ObjectFifo> fifos = make_branches(*this, branches, "join", where);
  std::vector<FifoEnd> sources;
  sources.reserve(fifos.size());
  for (std::size_t i = 0; i < fifos.size(); ++i) {
    sources.push_back(fifos[i].cons({.channel = branches[i].channel}, where));
  }
  link(sources, {*this}, offsets_of(branches), tile, where);
  return fifos;
}

std::vector<ObjectFifo> FifoEnd::split(int ways, Location where) const {
  return split(equal_shares(*this, ways, where), {}, where);
}

std::vector<ObjectFifo> FifoEnd::join(int ways, Location where) const {
  return join(equal_shares(*this, ways, where), {}, where);
}

ObjectFifo FifoEnd::forward(Branch branch, const std::optional<Tile>& tile, Location where) const {
  require_side(*this, false, where);
  const EndOptions end{.channel = branch.channel};
  ObjectFifo next = make_branch(*this, std::move(branch), "_fwd", where);
  link({*this}, {next.prod(end, where)}, {0}, tile, where);
  return next;
}

}  // namespace ironsand
