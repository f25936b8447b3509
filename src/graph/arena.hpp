#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ironsand/graph/graph.hpp"

namespace ironsand::detail {

/// What the versions of one graph share: loaded operators, tile memory and host memory.
class Arena {
 public:
  /// Equal operators are loaded once.
  std::shared_ptr<LoadedOperator> load(const Operator& resolved);

  /// The device's memory of a weight, a state or an output.
  Tensor tensor_of(const std::shared_ptr<Storage>& storage);
  /// The same, but never a weight's original, which the graph may not write.
  Tensor writable(const std::shared_ptr<Storage>& storage);
  /// At least `bytes` for intermediates.
  Tensor scratch(std::int64_t bytes);
  /// Whether a call may write memory that `tensor` has a part of.
  bool overlaps(const Tensor& tensor) const;
  bool holds(const std::shared_ptr<Storage>& storage) const { return owned_.contains(storage); }
  /// Frees what only replaced versions used.
  void drop_unreachable();
  void release();

  /// Changes whenever memory moves, so that versions know when to look it up again.
  std::uint64_t epoch() const { return epoch_; }

  /// Recursive, since a host step may read a state.
  std::recursive_mutex mutex;
  /// A call is under way.
  bool is_running = false;

 private:
  SharedTiles tiles_;
  std::vector<std::weak_ptr<LoadedOperator>> operators_;
  std::map<std::shared_ptr<Storage>, Tensor> owned_;
  Tensor scratch_;
  std::uint64_t epoch_ = 1;
};

}  // namespace ironsand::detail
