#pragma once

// Who uses each buffer, lock and host tensor of a design. Waking, threads, aliases, race checks and
// the explanation of a deadlock are sound only if they know every user, so they all ask here.

#include <optional>
#include <span>
#include <vector>

#include "design/ir.hpp"

namespace ironsand {

/// A core or a DMA channel. One of the two is set.
struct User {
  /// A position in `Design::cores`.
  int core = ir::none;
  /// A position in `Image::channels`.
  int channel = ir::none;

  bool operator==(const User&) const = default;
};

struct BufferUse {
  ir::BufferId id;
  User user;
  /// For a core that reaches the buffer as an object of a fifo: a position in `Bytecode::rings`.
  int ring = ir::none;
  /// The buffer's position in that ring, or the descriptor's in a chain that starts at load.
  int position = ir::none;
};

struct LockUser {
  enum class Action {
    acquire,
    /// Waits for an exact value, and leaves it.
    watch,
    release,
    /// The core calls kernels, and a kernel can name any plain lock within its reach.
    any,
  };

  ir::LockId id;
  User user;
  Action action;
  /// For a core that uses the lock through a fifo: a position in `Bytecode::rings`.
  int ring = ir::none;
};

/// Each answer is nothing if it is unknown, which it is once the sequence writes registers: a
/// descriptor that is written that way can name any memory and any lock.
class Uses {
 public:
  Uses() = default;
  Uses(const std::vector<BufferUse>& buffers, const std::vector<LockUser>& locks,
       std::vector<int> drained, bool is_known);

  bool is_known() const { return is_known_; }
  /// Cores come before channels.
  std::optional<std::span<const BufferUse>> of_buffer(ir::BufferId id) const;
  std::optional<std::span<const LockUser>> of_lock(ir::LockId id) const;
  /// The uses that the design declares, which are all of them unless the answer is unknown.
  std::span<const BufferUse> declared_of_buffer(ir::BufferId id) const;
  std::span<const LockUser> declared_of_lock(ir::LockId id) const;
  /// The parameters of the sequence whose tensors its tasks write.
  std::span<const int> declared_drains() const { return drained_; }

  // These two are true if the answer is unknown.
  /// Whether some transfer writes the tensor that is this parameter of the sequence.
  bool may_drain_into(int parameter) const;
  /// Whether anyone takes units from the lock, rather than only watching its value.
  bool may_acquire(ir::LockId id) const;

 private:
  /// Sorted by id.
  std::vector<BufferUse> buffers_;
  std::vector<LockUser> locks_;
  std::vector<int> drained_;
  bool is_known_ = false;
};

}  // namespace ironsand
