#pragma once

// The recorder listens to the Machine and fills a History. The Machine knows only buffers, locks
// and channels, so this is where their doings become numbered objects of fifos again.

#include <functional>
#include <map>
#include <vector>

#include "debug/history.hpp"
#include "machine/array.hpp"
#include "runtime/observer.hpp"

namespace ironsand::debug {

class Recorder final : public machine::Listener {
 public:
  explicit Recorder(History& history) : history_(history) {}

  /// Comes before the call runs, and makes this one of its listeners.
  void listen_to(const ObservedCall& call);
  /// Comes after it, even if it failed.
  void end_call();
  /// Null unless the call has begun to run.
  machine::TileArray* array() const { return array_; }

  /// Hears of each array that is new to the recorder, before it runs.
  std::function<void(machine::TileArray&)> on_new_array;
  /// Hears of each object as it is released into its fifo, with its number.
  std::function<void(const FifoLog&, std::int64_t, const Bytes&)> on_object;

  void begin_call(machine::TileArray& array) override;
  void before_write(int core, const Location& where, const std::byte* address,
                    std::int64_t bytes) override;
  void before_kernel(int core, const Instruction& call, const Scalar* arguments) override;
  void after_kernel(int core, const Instruction& call) override;
  void after_acquire(int core, int ring, int count) override;
  void after_release(int core, int ring, int count) override;
  void before_send(machine::DmaChannel& from, const Route& route, std::int64_t bytes) override;
  void after_word(const machine::DmaChannel& from, const Route& route, std::uint32_t word) override;
  void after_receive(const machine::DmaChannel& to, std::int64_t bytes) override;

 private:
  struct Fifo {
    FifoLog* log = nullptr;
    std::int64_t bytes = 0;
    /// Otherwise its objects are taken from its stream.
    bool has_worker = false;
    /// The number of the first object that its producer made after the load.
    std::int64_t first = 0;
    /// The object that its stream is in the middle of.
    Bytes partial = {};
    std::int64_t filled = 0;
  };
  struct Channel {
    /// For a receiver: the bytes that were sent to it, and those that it has taken.
    std::int64_t sent = 0, received = 0;
    std::shared_ptr<const EncodedDescriptor> descriptor = {};
    std::int64_t last_drain = ir::none;
  };
  /// An array that a running kernel may write.
  struct Passed {
    const std::byte* address;
    std::int64_t element_bytes, event;
    Bytes before;
  };
  /// What lasts from one call to the next until the design is loaded again.
  struct Load {
    std::int64_t serial = 0;
    bool is_watched_from_start = false;
    std::vector<Fifo> fifos = {};
    std::vector<Channel> channels = {};
    std::vector<std::vector<Passed>> passed = {};
  };

  const ir::Design& design() const { return array_->hardware.image.design; }
  void number_objects(bool is_fresh);
  /// The number of the object at that place among those that the ring holds.
  std::int64_t object_number(const machine::Core::RingState& ring, int place) const;
  void note_acquired(int core, const machine::Core::RingState& ring, int count,
                     bool is_before_watch);
  void note_held(int core, const machine::Core::RingState& ring);
  bool wants_objects(const Fifo& fifo) const { return fifo.log->is_kept || on_object; }
  void release_into(Fifo& fifo, Bytes object);
  /// `read` copies the next bytes of the sender's stream.
  void cut_objects(const machine::DmaChannel& from, std::int64_t bytes,
                   const std::function<void(std::byte*, std::int64_t)>& read);
  Move move_of(const machine::DmaChannel& channel, std::int64_t bytes);
  void note_sent(int sender, const Route& route, Move move);
  Place place_of(const std::byte* address) const;
  template <class What>
  std::int64_t add(What what) {
    return last_event_ = history_.add_event({history_.call_count() - 1, std::move(what)});
  }

  History& history_;
  std::map<const machine::TileArray*, Load> loads_;
  std::int64_t load_count_ = 0;
  const ObservedCall* call_ = nullptr;
  machine::TileArray* array_ = nullptr;
  Load* load_ = nullptr;
  WatchedCall* watched_ = nullptr;
  std::int64_t last_event_ = ir::none;
};

/// A copy of what each of the user's own buffers holds, by name.
std::map<std::string, Tensor, std::less<>> read_buffers(const machine::TileArray& array);
/// Copies a part of a buffer, which may be an alias of other memory.
void read_buffer(const machine::TileArray& array, Place start, std::span<std::byte> to);

}  // namespace ironsand::debug
