#pragma once

// The versions of one graph share their loaded operators, their tile memory and their host memory.
// The arena owns all three, so that a state or a weight exists once however many versions use it.

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ironsand/graph/graph.hpp"
#include "os/fork.hpp"

namespace ironsand::detail {

class Arena {
 public:
  /// Equal operators are loaded once.
  std::shared_ptr<LoadedOperator> load(const Operator& resolved, std::optional<Chip> chip);
  /// Makes `load` build each operator anew. Versions keep those that they have.
  void forget_operators() { operators_.clear(); }

  /// The device's memory of a weight, a state or an output.
  Tensor tensor_of(const std::shared_ptr<Storage>& storage);
  /// The same, but a weight is copied, because the graph may not write the user's array.
  Tensor writable(const std::shared_ptr<Storage>& storage);
  /// Brings each copy of a weight up to date with the user's array, if that has changed. A copy
  /// that was only read is dropped once nothing views it.
  void follow_weights() {
    if (!weights_as_copied_.empty()) compare_weights();
  }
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
  os::ForkSafeMutex mutex;
  /// A call is under way.
  bool is_running = false;
  /// A version has been destroyed since `drop_unreachable` last looked.
  std::atomic<bool> has_lost_version = false;
  /// How often the graph has been invalidated. A version that was recorded earlier is out of date.
  std::uint64_t generation = 0;

 private:
  using Tensors = std::map<std::shared_ptr<Storage>, Tensor>;

  Tensor own(const std::shared_ptr<Storage>& storage, Tensor tensor);
  Tensors::iterator disown(Tensors::iterator entry);
  void compare_weights();

  SharedTiles tiles_;
  /// By the chip and `Operator::text`, which equal operators share.
  std::unordered_map<std::string, std::vector<std::weak_ptr<LoadedOperator>>> operators_;
  Tensors owned_;
  /// The end of each tensor of `owned_`, by its start.
  std::map<const std::byte*, const std::byte*> owned_ranges_;
  /// For each weight in `owned_`, what the user's array held when it was last copied.
  Tensors weights_as_copied_;
  Tensor scratch_;
  std::uint64_t epoch_ = 1;
};

}  // namespace ironsand::detail
