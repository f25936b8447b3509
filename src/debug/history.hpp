#pragma once

// What a watch remembers of its calls: the objects of fifos, and one event for each move or write.
// Events say where bytes went and hold none, so they are cheap to make and are searched only later.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "compile/image.hpp"
#include "ironsand/debug/watch.hpp"
#include "timing/finished_call.hpp"

namespace ironsand::debug {

using Bytes = std::vector<std::byte>;

/// A byte of a tile's buffer. Without a buffer, `offset` is an address in host memory.
struct Place {
  ir::BufferId buffer;
  std::int64_t offset;
};

inline std::int64_t host_address(const std::byte* data) {
  return reinterpret_cast<std::intptr_t>(data);
}

/// Some bytes of one run of a descriptor, on their way to a receiving channel.
struct Move {
  int receiver;
  /// How many bytes that receiver's stream had carried before them, and their descriptor had.
  std::int64_t position, progress;
  std::int64_t bytes;
  Place start;
  /// Null for a word that comes from no memory.
  std::shared_ptr<const EncodedDescriptor> descriptor;
};

struct Sent : Move {
  int sender;
};

struct Received : Move {};

/// By traced code, by the sequence (which is no core), or by a kernel that was given these bytes.
struct Written {
  int core;
  ir::KernelId kernel;
  Place start;
  std::int64_t bytes;
  /// The offsets in the buffer between which a kernel changed anything.
  std::int64_t changed_from, changed_to;
  Location where;
};

/// A worker has taken a free object to write.
struct Acquired {
  int core;
  ir::EndId end;
  ir::BufferId buffer;
  std::int64_t object;
  bool is_before_watch;
};

/// The objects that a worker holds of a fifo that it reads, from now on.
struct Held {
  int core;
  ir::EndId end;
  std::int64_t first, last;
};

struct Event {
  std::int64_t call;
  std::variant<Sent, Received, Written, Acquired, Held> what;
};

struct WatchedCall {
  struct Argument {
    std::int64_t address, bytes, element_bytes;
    bool is_read = false, is_written = false;
    /// What a written tensor held afterwards. Only the latest calls keep it.
    Tensor result = {};

    bool contains(std::int64_t byte) const { return byte >= address && byte < address + bytes; }
  };

  std::shared_ptr<const Image> image;
  const void* executable;
  /// Calls that share tile memory and streams, with no load between them, have the same.
  std::int64_t load;
  bool is_watched_from_load;
  std::vector<Argument> arguments = {};
  std::optional<timing::StepLabel> step = {};
  /// Of its numbers and of the tensors that it read.
  std::size_t input_hash = 0;
};

/// The objects of the fifos with one name and type.
struct FifoLog {
  std::string name;
  Type type;
  bool is_kept;
  std::int64_t count = 0;
  /// The newest ones.
  std::deque<Bytes> objects = {};
  std::int64_t last_call = 0;

  std::int64_t dropped() const { return count - std::ssize(objects); }
};

/// Its size is bounded: past a limit, it forgets what is oldest.
class History {
 public:
  explicit History(WatchOptions options);

  bool keeps_values() const { return options_.max_bytes > 0; }
  std::int64_t max_bytes() const { return options_.max_bytes; }

  /// The events that follow are this call's.
  void add_call(WatchedCall call);
  /// Returns a number for `find_event`.
  std::int64_t add_event(Event event);
  /// Null once it has been dropped.
  Event* find_event(std::int64_t number);
  std::int64_t call_count() const { return first_call_ + std::ssize(calls_); }
  /// Null unless it is still remembered.
  const WatchedCall* find_call(std::int64_t number) const;
  WatchedCall* find_call(std::int64_t number);
  const std::deque<Event>& events() const { return events_; }
  std::int64_t events_dropped() const { return first_event_; }

  FifoLog& log_of(const ir::Fifo& fifo);
  const std::deque<FifoLog>& fifos() const { return fifos_; }
  void add_object(FifoLog& log, Bytes object);
  void add_step(WatchedStep step);
  /// For a step that is too large to be worth copying.
  void skip_step() { has_dropped_values_ = true; }
  const std::deque<WatchedStep>& steps() const { return steps_; }
  bool has_dropped_values() const { return has_dropped_values_; }

 private:
  struct Kept {
    /// Null for a step.
    FifoLog* log;
    std::int64_t bytes;
  };
  void keep(Kept kept);

  WatchOptions options_;
  std::size_t max_events_;
  std::deque<WatchedCall> calls_;
  std::deque<Event> events_;
  std::int64_t first_call_ = 0, first_event_ = 0;
  std::deque<FifoLog> fifos_;
  std::deque<WatchedStep> steps_;
  std::deque<Kept> kept_;
  std::int64_t kept_bytes_ = 0;
  bool has_dropped_values_ = false;
};

}  // namespace ironsand::debug
