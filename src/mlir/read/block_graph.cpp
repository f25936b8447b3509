#include "mlir/read/block_graph.hpp"

namespace ironsand::mlir::reading {

BlockGraph::BlockGraph(const std::vector<TextBlock>& blocks, const Statement& owner)
    : blocks_(blocks), owner_(owner), successors_(blocks.size()), ranks_(blocks.size()) {
  for (BlockId id = 0; id < blocks.size(); ++id) {
    if (!positions_.emplace(blocks[id].label, id).second)
      owner.refuse(Kind::invalid, "two blocks of this {} are called {:.60}", owner.name,
                   blocks[id].label);
  }
  for (BlockId id = 0; id < blocks.size(); ++id) {
    const std::vector<Statement>& statements = blocks[id].statements;
    if (statements.empty() || !statements.back().name.starts_with("cf.")) continue;
    for (Cursor at(owner.source(), statements.back().rest()); !at.is_done(); at.skip()) {
      if (at.is(TokenKind::label)) successors_[id].push_back(named(at));
    }
  }
  rank_blocks();
  find_loops();
}

BlockId BlockGraph::named(const Cursor& label) const {
  const auto found = positions_.find(label.peek());
  if (!label.is(TokenKind::label) || found == positions_.end())
    label.fail_expecting("the label of a block of this region");
  return found->second;
}

void BlockGraph::rank_blocks() {
  std::vector<bool> is_seen(blocks_.size());
  is_seen[0] = true;
  // Each block of the path comes with how many of its successors have been looked at.
  for (std::vector<std::pair<BlockId, std::size_t>> path = {{0, 0}}; !path.empty();) {
    const BlockId block = path.back().first;
    if (path.back().second == successors_[block].size()) {
      order_.push_back(block);
      path.pop_back();
    } else if (const BlockId next = successors_[block][path.back().second++]; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order_);
  for (std::size_t rank = 0; rank < order_.size(); ++rank) ranks_[order_[rank]] = rank;
}

void BlockGraph::find_loops() {
  std::vector<std::vector<BlockId>> predecessors(blocks_.size());
  for (const BlockId block : order_) {
    for (const BlockId next : successors_[block]) predecessors[next].push_back(block);
  }
  for (const BlockId head : order_) {
    std::vector<BlockId> waiting = predecessors[head];
    std::erase_if(waiting, [&](BlockId block) { return ranks_[block] < ranks_[head]; });
    if (waiting.empty()) continue;
    // A loop has the blocks from which a branch back to its head can be reached.
    Loop& loop = loops_[head];
    loop.blocks.insert(head);
    while (!waiting.empty()) {
      const BlockId block = waiting.back();
      waiting.pop_back();
      owner_.source().charge(owner_.token(), 1 + std::ssize(successors_[block]));
      if (ranks_[block] < ranks_[head]) refuse_branches_to(head);
      if (loop.blocks.insert(block).second)
        waiting.insert(waiting.end(), predecessors[block].begin(), predecessors[block].end());
    }
    find_exit(head, loop);
  }
}

void BlockGraph::find_exit(BlockId head, Loop& loop) const {
  for (const BlockId block : loop.blocks) {
    for (const BlockId next : successors_[block]) {
      if (loop.blocks.contains(next)) continue;
      if (loop.last) refuse_branches_to(head);
      loop.last = block;
      loop.after = next;
    }
  }
}

const BlockGraph::Loop* BlockGraph::loop_at(BlockId head) const {
  const auto found = loops_.find(head);
  return found == loops_.end() ? nullptr : &found->second;
}

BlockId BlockGraph::join_of(BlockId branch, BlockId stop) const {
  // The way that is furthest behind takes a step, until all have come together.
  const std::size_t last = order_.size();
  std::set<std::size_t> ways;
  const auto step = [&](BlockId from, BlockId to) {
    owner_.source().charge(owner_.token(), 1);
    if (to != stop && (to == outside || ranks_[to] <= ranks_[from]))
      refuse_branches_to(to == outside ? stop : to);
    ways.insert(to == stop ? last : ranks_[to]);
  };
  for (const BlockId next : successors_[branch]) step(branch, next);
  while (ways.size() > 1) {
    const BlockId block = order_[ways.extract(ways.begin()).value()];
    if (const Loop* loop = loop_at(block)) {
      step(block, loop->after);
    } else if (successors_[block].empty()) {
      step(block, outside);
    } else {
      for (const BlockId next : successors_[block]) step(block, next);
    }
  }
  return *ways.begin() == last ? stop : order_[*ways.begin()];
}

void BlockGraph::refuse_branches_to(BlockId block) const {
  owner_.refuse(Kind::unsupported,
                "the branches around {:.60}; a loop must have one way in, and at most one way out, "
                "which each pass tests",
                blocks_[block].label);
}

}  // namespace ironsand::mlir::reading
