#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ironsand/core/access_pattern.hpp"
#include "ironsand/core/tensor.hpp"
#include "ironsand/design/tile.hpp"
#include "ironsand/design/transfer.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// Steps of padding round one level of a pattern.
struct Pad {
  std::int64_t before;
  std::int64_t after;
};

/// Ends of a fifo that are a core's own stream port, which kernels read and write word by word.
enum class StreamEnds { none, producer, consumer, both };

struct FifoOptions {
  /// By default "of0", "of1" and so on, counted within the design once it is finished.
  std::string name = {};
  int depth = 2;
  /// The order in which the sender reads each object.
  Dims to_stream = {};
  /// The order in which receivers write each object, unless a consumer gives its own.
  Dims from_stream = {};
  /// One for each level of `to_stream`. The sender must be a memory tile.
  std::vector<Pad> padding = {};
  std::int64_t pad_value = 0;
  /// Sends each object this many times in a row.
  std::optional<int> repeat_count = {};
  /// One for each of the producer's buffers; the fifo then starts full.
  std::vector<Tensor> initial_values = {};
  /// Consumers receive the stream in these smaller objects.
  std::optional<Type> consumer_type = {};
  /// Over a stream, a core whose ends all have one depth gets one buffer more than it acquires,
  /// whatever that depth. This gives it the depth instead.
  bool exact_depths = false;
  /// Takes a stream even between neighbours that could share memory.
  bool via_dma = false;
  /// False leaves out the locks, so that acquire and release only rotate the buffers.
  bool synchronized = true;
  /// Keeps shared buffers in this tile's memory.
  std::optional<Tile> delegate_tile = {};
  StreamEnds stream_ends = StreamEnds::none;
  int stream_port = 0;
};

struct EndOptions {
  /// By default, the fifo's.
  std::optional<int> depth = {};
  /// Consumers only.
  Dims from_stream = {};
  std::optional<int> channel = {};
  /// The shim, if the sequence owns this end.
  std::optional<Tile> tile = {};
};

/// One of the narrow fifos of a split or join.
struct Branch {
  /// Where its share of each wide object starts; the share ends at the next branch's offset.
  std::int64_t offset = 0;
  /// By default, the wide fifo's.
  std::optional<Type> type = {};
  std::optional<int> depth = {};
  /// All but `depth` apply. An empty name is derived from the wide fifo's.
  FifoOptions options = {};
  /// The channel of its end on the link's tile.
  std::optional<int> channel = {};
};

/// The objects that one `acquire` gives, oldest first. Indexing past them is an error.
class Objects : public std::vector<Array> {
 public:
  /// A position that notes the line that it was written on, which `[]` cannot do by itself.
  struct Position {
    template <std::convertible_to<std::int64_t> T>
    Position(const T& number, Location line = {})
        : index(static_cast<std::int64_t>(number)), where(line) {}

    std::int64_t index;
    Location where;
  };

  Objects& operator=(std::vector<Array> others) {
    std::vector<Array>::operator=(std::move(others));
    return *this;
  }
  Array& operator[](const Position& position) { return data()[checked(position)]; }
  const Array& operator[](const Position& position) const { return data()[checked(position)]; }

 private:
  std::int64_t checked(const Position& position) const;
};

class FifoEnd;

namespace detail {
struct FifoNode;
struct EndNode;
}  // namespace detail

/// A queue of equal objects from one producer to one or more consumers.
class ObjectFifo {
 public:
  explicit ObjectFifo(Type type, FifoOptions options = {}, Location where = {});

  const std::string& name() const;
  const Type& type() const;
  const FifoOptions& options() const;

  /// The producer: the same end every time.
  FifoEnd prod(const EndOptions& options = {}, Location where = {}) const;
  /// A new consumer every time. Each gets every object, and the slowest sets the pace. Those that
  /// the sequence drains count as one.
  FifoEnd cons(const EndOptions& options = {}, Location where = {}) const;
  /// The ends made so far, the producer first.
  std::vector<FifoEnd> ends() const;

  /// Makes the memory tile go round its buffers `count` times and stop.
  void set_iteration_count(int count, Location where = {}) const;
  void set_repeat_count(int count, Location where = {}) const;

 private:
  friend class FifoEnd;
  friend struct detail::FifoNode;
  explicit ObjectFifo(std::shared_ptr<detail::FifoNode> node) : node_(std::move(node)) {}
  std::shared_ptr<detail::FifoNode> node_;
};

/// One end of a fifo. It belongs to the worker, link or sequence that first uses it.
class FifoEnd {
 public:
  ObjectFifo fifo() const;
  bool is_producer() const;
  int depth() const;
  const EndOptions& options() const;
  /// The type of the objects at this end.
  const Type& type() const;
  /// Where its owner is, once it has one.
  std::optional<Tile> tile() const;
  /// Gives the end to whatever runs on `tile`, as its first use there would.
  void attach(const Tile& tile, Location where = {}) const;

  /// In a worker: waits until the end holds one object, and returns the oldest.
  Array acquire(Location where = {}) const { return acquire(1, where).front(); }
  /// In a worker: waits until the end holds `count` objects in all, and returns them oldest first.
  Objects acquire(int count, Location where = {}) const;
  /// In a worker: gives up the oldest `count`.
  void release(int count = 1, Location where = {}) const;

  /// In the sequence: queues a transfer from host memory into this producer.
  Task fill(const Array& source, const TransferOptions& options = {}, Location where = {}) const;
  /// In the sequence: queues a transfer from this consumer into host memory.
  Task drain(const Array& target, const TransferOptions& options = {}, Location where = {}) const;

  /// Deals each object of this consumer out to new fifos, in a memory tile.
  std::vector<ObjectFifo> split(const std::vector<Branch>& branches,
                                const std::optional<Tile>& tile = {}, Location where = {}) const;
  /// Into `ways` equal, flat shares.
  std::vector<ObjectFifo> split(int ways, Location where = {}) const;
  /// Gathers each object of this producer from new fifos, in a memory tile.
  std::vector<ObjectFifo> join(const std::vector<Branch>& branches,
                               const std::optional<Tile>& tile = {}, Location where = {}) const;
  /// From `ways` equal, flat shares.
  std::vector<ObjectFifo> join(int ways, Location where = {}) const;
  /// Passes this consumer's objects on to a new fifo, through a memory tile unless `tile` is given.
  ObjectFifo forward(Branch branch = {}, const std::optional<Tile>& tile = {},
                     Location where = {}) const;

  bool operator==(const FifoEnd& other) const { return node_ == other.node_; }

 private:
  friend class ObjectFifo;
  friend class Builder;
  friend struct detail::EndNode;
  explicit FifoEnd(std::shared_ptr<detail::EndNode> node) : node_(std::move(node)) {}
  std::shared_ptr<detail::EndNode> node_;
};

/// Connects existing consumers to existing producers through one pool of buffers. Only one side may
/// have several ends, and then `offsets` has one entry for each.
void link(const std::vector<FifoEnd>& sources, const std::vector<FifoEnd>& targets,
          const std::vector<std::int64_t>& offsets = {}, const std::optional<Tile>& tile = {},
          Location where = {});

}  // namespace ironsand
