#pragma once

// A sequence can write any word of a tile's address space. This says what an address stands for in
// a design: a word of memory, a lock, a word of a descriptor, or the controls of a channel or core.

#include <variant>

#include "compile/address_map.hpp"

namespace ironsand {

/// Timers, events and the trace unit. Writing them changes nothing that a run computes.
struct InertRegister {};
struct MemoryWord {
  TilePlace tile;
  std::int64_t address;
};
struct LockValue {
  TilePlace tile;
  int number;
};
struct DescriptorWord {
  TilePlace tile;
  int number, word;
};
struct ChannelRegister {
  TilePlace tile;
  Direction direction;
  int index;
  /// The queue that a task is pushed onto, rather than the control register.
  bool is_queue;
};
struct CoreControl {
  TilePlace tile;
};

using RegisterTarget = std::variant<InertRegister, MemoryWord, LockValue, DescriptorWord,
                                    ChannelRegister, CoreControl>;

/// The target of the word that lies `words` after `at`. Throws `[unsupported]`, with the register's
/// name, for one that the Machine does not have.
RegisterTarget register_target(const ir::Design& design, const ir::RegisterAddress& at,
                               std::int64_t words, Location where);

/// Throws if the tile has no such channel.
ChannelRegister queue_of(const ir::Design& design, const ir::PushQueue& op, Location where);

}  // namespace ironsand
