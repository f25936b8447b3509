#pragma once

// A block graph says how the blocks of a region branch to each other. It finds the loops among
// them, and where the two sides of a branch meet again.

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "mlir/read/statement.hpp"

namespace ironsand::mlir::reading {

/// A position among the blocks of a region.
using BlockId = std::size_t;

class BlockGraph {
 public:
  /// Where a branch leads that leaves the region.
  static constexpr BlockId outside = -1;

  struct Loop {
    std::set<BlockId> blocks;
    /// The block whose branch leaves the loop, if one does, and where that branch leads.
    std::optional<BlockId> last = {};
    BlockId after = outside;
  };

  BlockGraph(const std::vector<TextBlock>& blocks, const Statement& owner);

  BlockId named(const Cursor& label) const;
  /// The loop that starts at a block, or null.
  const Loop* loop_at(BlockId head) const;
  /// The first block that all ways on from this one reach. It is `stop` at the latest.
  BlockId join_of(BlockId branch, BlockId stop) const;
  [[noreturn]] void refuse_branches_to(BlockId block) const;

 private:
  void rank_blocks();
  void find_loops();
  void find_exit(BlockId head, Loop& loop) const;

  const std::vector<TextBlock>& blocks_;
  const Statement& owner_;
  std::unordered_map<std::string_view, BlockId> positions_;
  std::vector<std::vector<BlockId>> successors_;
  /// The blocks that can be reached, in reverse postorder, and each block's place among those. Only
  /// a branch back to the head of a loop does not lead to a higher rank.
  std::vector<BlockId> order_;
  std::vector<std::size_t> ranks_;
  std::map<BlockId, Loop> loops_;
};

}  // namespace ironsand::mlir::reading
