#pragma once

/// @file
/// Object fifos, the queues that carry data between workers and the host, and the links that split,
/// join and forward them.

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

/// The padding that a memory tile adds round one dimension of a pattern, counted in steps of that
/// dimension.
struct Pad {
  /// How many steps of padding are sent ahead of the data.
  std::int64_t before;
  /// How many steps of padding follow the data.
  std::int64_t after;
};

/// Which ends of a fifo are a core's own stream port. Such an end has no buffers, and kernels read
/// or write it word by word.
enum class StreamEnds {
  none,      ///< Both ends have buffers, as usual.
  producer,  ///< The sending core writes to its port.
  consumer,  ///< The receiving core reads from its port.
  both,      ///< The stream goes directly from port to port.
};

/// The name, depth and layout of an `ObjectFifo`, and how it is built from buffers and streams.
struct FifoOptions {
  /// What messages and MLIR call it. Fifos without a name become "of0", "of1" and so on when the
  /// design is finished.
  std::string name = {};
  /// How many objects each end has room for, from 1 to 4096. With 2, one object can travel while a
  /// worker uses another.
  int depth = 2;
  /// The order in which the sender reads each object. By default it is read from start to end.
  Dims to_stream = {};
  /// The order in which receivers write each object, unless a consumer gives its own.
  Dims from_stream = {};
  /// The padding for each dimension of `to_stream`. Only a memory tile can pad.
  std::vector<Pad> padding = {};
  /// The number that each element of padding holds.
  std::int64_t pad_value = 0;
  /// Sends each object this many times in a row, from 1 to `max_task_runs`.
  std::optional<int> repeat_count = {};
  /// The contents of each of the producer's buffers at load. The fifo then starts full.
  std::vector<Tensor> initial_values = {};
  /// Makes consumers receive the stream as objects of this smaller type.
  std::optional<Type> consumer_type = {};
  /// Gives each core exactly `depth` buffers. Otherwise, when a fifo uses a stream and all its ends
  /// have the same depth, a core gets one buffer more than it acquires at once, as with the
  /// device's compiler.
  bool exact_depths = false;
  /// Uses a stream even between neighbouring cores, which could otherwise share memory.
  bool via_dma = false;
  /// False leaves out the locks, so that acquire and release only rotate the buffers.
  bool synchronized = true;
  /// Keeps the buffers that neighbouring cores share in this tile's memory.
  std::optional<Tile> delegate_tile = {};
  /// Which ends use a core's stream port in place of buffers.
  StreamEnds stream_ends = StreamEnds::none;
  /// The number of the core's port that such an end uses.
  int stream_port = 0;
};

/// Settings for one end of a fifo, which `prod` and `cons` take.
struct EndOptions {
  /// How many objects this end has room for. By default it is the fifo's depth.
  std::optional<int> depth = {};
  /// The order in which a consumer writes each object, in place of the fifo's own. A producer
  /// cannot have one.
  Dims from_stream = {};
  /// The DMA channel that this end must use on its tile. By default the compiler chooses.
  std::optional<int> channel = {};
  /// The shim to use, if the sequence fills or drains this end. By default the compiler chooses.
  std::optional<Tile> tile = {};
};

/// Describes one of the fifos that `split`, `join` or `forward` makes. Each carries a share of
/// every object of the original fifo.
struct Branch {
  /// Where its share of each original object starts, in elements. The share ends at the next
  /// branch's offset.
  std::int64_t offset = 0;
  /// The type of its objects. By default it is that of the original fifo.
  std::optional<Type> type = {};
  /// How many objects it has room for. By default it is the depth of the end that is split or
  /// joined.
  std::optional<int> depth = {};
  /// Its other settings, of which `depth` is ignored. An empty name is derived from the original
  /// fifo's.
  FifoOptions options = {};
  /// The DMA channel that it must use on the link's tile. By default the compiler chooses.
  std::optional<int> channel = {};
};

/// The objects that one `acquire` gives, oldest first. Indexing past them is an error.
class Objects : public std::vector<Array> {
 public:
  /// An index that also records the line on which it was written, which `operator[]` cannot do by
  /// itself.
  struct Position {
    /// Converts from any integer, so that `objects[1]` works as usual.
    template <std::convertible_to<std::int64_t> T>
    Position(const T& number, Location line = {})
        : index(static_cast<std::int64_t>(number)), where(line) {}

    /// Which object is meant, with 0 for the oldest.
    std::int64_t index;
    /// The line that an error about the index points at.
    Location where;
  };

  /// Replaces the objects with those of a plain vector.
  Objects& operator=(std::vector<Array> others) {
    std::vector<Array>::operator=(std::move(others));
    return *this;
  }
  /// Returns one object. Throws `IndexError` if the acquire gave no such object.
  Array& operator[](const Position& position) { return data()[checked(position)]; }
  /// Returns one object of a const list, with the same check.
  const Array& operator[](const Position& position) const { return data()[checked(position)]; }

 private:
  std::int64_t checked(const Position& position) const;
};

class FifoEnd;

namespace detail {
struct FifoNode;
struct EndNode;
}  // namespace detail

/// A queue of arrays of one type, called objects, from one producer to one or more consumers.
/// Copies of this handle refer to the same fifo.
class ObjectFifo {
 public:
  /// Declares a fifo whose objects have `type`. Throws if that is a scalar or has no elements, or
  /// if an option is out of range.
  explicit ObjectFifo(Type type, FifoOptions options = {}, Location where = {});

  /// Returns the name that it was given, or else a numbered one.
  const std::string& name() const;
  /// Returns the type of the objects that the producer sends.
  const Type& type() const;
  /// Returns the settings that it was declared with, including a later repeat count.
  const FifoOptions& options() const;

  /// Returns the sending end, which is the same one every time. Only the first call's options
  /// apply, and a later call throws if it asks for another channel or tile.
  FifoEnd prod(const EndOptions& options = {}, Location where = {}) const;
  /// Adds a receiving end and returns it. Each consumer gets every object, and the slowest sets the
  /// pace. All the consumers that the sequence drains count as one.
  FifoEnd cons(const EndOptions& options = {}, Location where = {}) const;
  /// Returns the ends that have been made so far, with the producer first.
  std::vector<FifoEnd> ends() const;

  /// Makes a memory tile go round this fifo's buffers `count` times and then stop. Throws unless
  /// `count` is from 1 to `max_task_runs`.
  void set_iteration_count(int count, Location where = {}) const;
  /// Sends each object `count` times in a row. Throws unless `count` is from 1 to `max_task_runs`.
  void set_repeat_count(int count, Location where = {}) const;

 private:
  friend class FifoEnd;
  friend struct detail::FifoNode;
  explicit ObjectFifo(std::shared_ptr<detail::FifoNode> node) : node_(std::move(node)) {}
  std::shared_ptr<detail::FifoNode> node_;
};

/// The producer or one consumer of a fifo. It belongs to the worker, link or sequence that first
/// uses it, and a use by another is an error.
class FifoEnd {
 public:
  /// Returns the queue that this end sends into or receives from.
  ObjectFifo fifo() const;
  /// Returns true for the sending end, and false for a consumer.
  bool is_producer() const;
  /// Returns the number of objects that this end was declared to have room for.
  int depth() const;
  /// Returns this end's settings, with the defaults from the fifo filled in.
  const EndOptions& options() const;
  /// Returns the type of the objects at this end. For a consumer, that is
  /// `FifoOptions::consumer_type` if one was given.
  const Type& type() const;
  /// Returns the tile of the end's owner, or nothing while it has no owner.
  std::optional<Tile> tile() const;
  /// Gives the end to whatever runs on `tile`, as its first use there would. Throws if it already
  /// has another owner.
  void attach(const Tile& tile, Location where = {}) const;

  /// In a worker, waits until the end holds an object, and returns the oldest. A producer gets an
  /// object to write, and a consumer gets one to read.
  Array acquire(Location where = {}) const { return acquire(1, where).front(); }
  /// In a worker, waits until the end holds `count` objects, and returns them oldest first. Objects
  /// that it already holds count too. Throws if `count` is more than the depth.
  Objects acquire(int count, Location where = {}) const;
  /// In a worker, gives up the oldest `count` objects. A producer's are sent on, and a consumer's
  /// become free to be filled again.
  void release(int count = 1, Location where = {}) const;

  /// In the sequence, queues a transfer from host memory into this producer. The sequence goes on
  /// without waiting for it.
  Task fill(const Array& source, const TransferOptions& options = {}, Location where = {}) const;
  /// In the sequence, queues a transfer from this consumer into host memory. Set
  /// `TransferOptions::wait`, or the call may end before the data has arrived.
  Task drain(const Array& target, const TransferOptions& options = {}, Location where = {}) const;

  /// Cuts each object of this consumer into shares, and returns a new fifo for each share. This
  /// happens in a memory tile, unless `tile` is given.
  std::vector<ObjectFifo> split(const std::vector<Branch>& branches,
                                const std::optional<Tile>& tile = {}, Location where = {}) const;
  /// Cuts each object of this consumer into `ways` equal one-dimensional shares. Throws unless the
  /// elements divide evenly.
  std::vector<ObjectFifo> split(int ways, Location where = {}) const;
  /// Puts each object of this producer together from shares, and returns a new fifo for each share.
  /// This happens in a memory tile, unless `tile` is given.
  std::vector<ObjectFifo> join(const std::vector<Branch>& branches,
                               const std::optional<Tile>& tile = {}, Location where = {}) const;
  /// Puts each object of this producer together from `ways` equal one-dimensional shares. Throws
  /// unless the elements divide evenly.
  std::vector<ObjectFifo> join(int ways, Location where = {}) const;
  /// Passes this consumer's objects on to a new fifo, through a memory tile unless `tile` is given.
  ObjectFifo forward(Branch branch = {}, const std::optional<Tile>& tile = {},
                     Location where = {}) const;

  /// Two handles are equal if they refer to the very same end.
  bool operator==(const FifoEnd& other) const { return node_ == other.node_; }

 private:
  friend class ObjectFifo;
  friend class Builder;
  friend struct detail::EndNode;
  explicit FifoEnd(std::shared_ptr<detail::EndNode> node) : node_(std::move(node)) {}
  std::shared_ptr<detail::EndNode> node_;
};

/// Connects existing consumers (`sources`) to existing producers (`targets`) through one pool of
/// buffers, in a memory tile unless `tile` is given. Only one side may have several ends. `offsets`
/// then says where the share of each starts, in elements.
void link(const std::vector<FifoEnd>& sources, const std::vector<FifoEnd>& targets,
          const std::vector<std::int64_t>& offsets = {}, const std::optional<Tile>& tile = {},
          Location where = {});

}  // namespace ironsand
