#pragma once

// A copy of where everything in the Machine stands, apart from the contents of memory. Whatever
// explains or resumes a run reads this, so that nothing else needs the Machine's insides.

#include <cstdint>
#include <utility>
#include <vector>

#include "compile/image.hpp"

namespace ironsand::machine {

struct TaskState {
  EncodedChain chain;
  bool issues_token;

  /// Where it was made. It must have a descriptor.
  const Location& where() const { return chain.descriptors.front().where; }
};

struct ChannelState {
  /// Its oldest task is the chain that started at load, which is not among `tasks`.
  bool runs_loaded_chain = false;
  /// The oldest first.
  std::vector<TaskState> tasks = {};
  /// A position in the oldest task's chain.
  int descriptor = 0;
  /// How often that chain has still to run, and how many bytes that descriptor has still to move.
  std::int64_t runs_left = 0, remaining = 0;
  int tokens = 0;
  /// For a receiver: the bytes that were sent to it, and that it has not taken.
  std::int64_t held = 0;
  /// For a sender: the position in its stream's routes of the one that it is using.
  int route = ir::none;

  // What has happened since the load.
  std::int64_t bytes_moved = 0;
  /// The bytes of the oldest task among those.
  std::int64_t task_progress = 0;
  Location last_queued = Location::unknown();

  bool is_idle() const { return !runs_loaded_chain && tasks.empty(); }
};

/// What a kernel waits for in the middle of its code.
enum class PortWait { cascade_out, cascade_in, stream_out, stream_in, lock };

struct CoreState {
  /// Its place among the objects of one fifo.
  struct Ring {
    int held = 0;
    /// Since the load.
    std::int64_t released = 0;
  };

  /// The position in its bytecode of the instruction that comes next.
  int instruction = 0;
  /// As `Bytecode::rings`.
  std::vector<Ring> rings = {};
  /// For each loop that it is inside: its last instruction, and the passes left with this one.
  std::vector<std::pair<int, std::int64_t>> loops = {};
  int cascade_words_in = 0;

  /// It goes round an endless loop without touching a lock, and so is no longer run.
  bool is_parked = false;
  /// The last instruction of the innermost endless loop that it has gone round.
  int endless_loop = ir::none;
  /// If it is inside a kernel: what that waits for, and the lock, channel or other core involved.
  PortWait wait = PortWait::lock;
  int awaited = ir::none;
};

struct MachineState {
  /// The state that a load leaves.
  static MachineState loaded(const Image& image);

  /// Whether a call would do the same from both states. The counts since the load may differ.
  bool goes_on_like(const MachineState& other) const;

  /// Null if the channel is idle.
  const EncodedChain* oldest_chain(const Image& image, int channel) const;

  // By their ids in the Image.
  std::vector<std::int64_t> locks;
  std::vector<ChannelState> channels;
  std::vector<CoreState> cores;
};

/// The elements that a channel has put into a worker's end of a fifo, and that the worker has not
/// acquired. 0 for any other channel.
std::int64_t unacquired_elements(const Image& image, const MachineState& state, int receiver);

}  // namespace ironsand::machine
