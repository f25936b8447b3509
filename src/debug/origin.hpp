#pragma once

// Follows a byte of host memory backwards through a History. Each hop goes from the channel that
// received the byte to the memory that it was sent from, until it comes to whoever wrote it.

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "debug/history.hpp"

namespace ironsand::debug {

/// An origin in the design's own ids, which is cheap enough to find for many elements.
struct Source {
  Origin::Kind kind = Origin::Kind::not_drained;
  /// The call that drained it, and the call that wrote it.
  std::int64_t drained_in = ir::none, call = ir::none;
  /// A position in `History::events`.
  std::size_t time = 0;
  Place place = {ir::none, 0};
  int core = ir::none;
  ir::KernelId kernel = ir::none;
  const Acquired* object = nullptr;
  Location where = Location::unknown();
  /// From the host backwards.
  std::vector<ir::FifoId> path = {};
};

/// It must not outlive a change to its History.
class OriginFinder {
 public:
  explicit OriginFinder(const History& history);

  Source trace(std::int64_t address) const;
  Origin describe(const Source& source) const;
  const History& history() const { return history_; }
  /// The declaration of the buffer that it lies in, or null.
  const ir::Buffer* buffer_of(const Source& source) const;

 private:
  using Times = std::vector<std::size_t>;
  /// A load, and one of its buffers or channels.
  using Key = std::pair<std::int64_t, int>;
  /// A byte of a receiver's stream, and the event in which it arrived.
  struct Arrival {
    std::size_t time;
    std::int64_t position;
  };

  std::optional<Arrival> arrival_at(std::size_t time, std::int64_t offset) const;
  std::optional<Arrival> last_drain(std::int64_t address, std::size_t before,
                                    std::int64_t first_call) const;
  /// Moves `source` to the sender's memory. False if the trail ends there.
  bool cross_stream(Source& source, Arrival arrival) const;
  /// Finds the last writer of the source's place. Returns the arrival if that was a channel.
  std::optional<Arrival> search_buffer(Source& source) const;
  std::vector<Origin::Object> held_inputs(const Source& source) const;
  const WatchedCall& call_at(std::size_t time) const;

  const History& history_;
  const std::deque<Event>& events_;
  Times drains_;
  std::map<Key, Times> sends_, writes_, acquires_;
};

/// The latest call that wrote any of these bytes, or else the latest that was given them. Throws
/// if there is none.
std::int64_t last_call_with(const History& history, const Tensor& tensor, Location where);
/// Whether the host has written the tensor since that call did. False if that is not known.
bool has_changed_since(const WatchedCall& call, const Tensor& tensor);

}  // namespace ironsand::debug
