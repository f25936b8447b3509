#pragma once

// The memory behind a buffer and its sub-buffers, and the rules for sharing it with runs.
// A run here ends inside `start`, so a missing `sync` or `wait` shows only in these records.

#include <atomic>
#include <mutex>
#include <optional>

#include "findings.hpp"
#include "os/read_trap.hpp"
#include "runtime/context.hpp"
#include "runtime/sent_bytes.hpp"

namespace ironsand::host {

/// The runs of one context, which are numbered from 1 and end in order.
struct RunQueue {
  std::atomic<std::uint64_t> started = 0;
  /// The host knows that the runs up to this one have ended.
  std::atomic<std::uint64_t> awaited = 0;
};

/// One start of a run.
struct Submission {
  bool is_awaited() const { return queue->awaited >= number; }
  void await() const;

  std::shared_ptr<RunQueue> queue;
  std::uint64_t number = 0;
  Location where = Location::unknown();
};

/// A buffer as a run was given it.
struct Binding {
  /// Such as "argument 3", for messages.
  std::string name;
  /// Where it starts in the allocation.
  std::int64_t offset = 0;
};

/// Ranges are in bytes from the start of the allocation. Any thread may call it.
class Allocation {
 public:
  /// Zeroed pages.
  explicit Allocation(std::int64_t bytes);
  /// The host's own memory, which `owner` keeps alive if it is given.
  Allocation(void* memory, std::int64_t bytes, std::shared_ptr<void> owner = nullptr);

  const Tensor& memory() const { return memory_; }

  /// The host flushes its cache for a range. `is_for_reading` is the direction that it named.
  void flush(ByteRange range, bool is_for_reading, Location where);
  /// The host is about to copy a range out.
  void check_read(ByteRange range, Location where);

  /// What the host has changed in a range and not flushed. A run asks before it overwrites that.
  std::vector<ByteRange> unflushed(ByteRange range);
  /// Checks and records what a run did, with ranges from the binding's start. Returns whether a
  /// finding has failed the run.
  bool record(const Submission& run, const Binding& binding, HostUse use,
              const std::vector<ByteRange>& unflushed_before);

  /// Counts all as flushed, and no run as using it.
  void forget_all();

 private:
  /// A range that a run may still be reading, or that it wrote and the host has not flushed since.
  struct Access {
    Note note() const {
      return {run.where, "that run starts here, with the buffer as " + binding.name};
    }

    ByteRange range;
    bool is_write;
    Submission run;
    Binding binding;
  };

  static void report_stale_read(const Access& writer, const std::string& what, Location where);

  void start_watching();
  void trap_reads(const Access& writer);
  /// The first access of that kind which overlaps the range, and passes the test.
  template <class Test>
  const Access* find(ByteRange range, bool is_write, const Test& test) const;
  template <class Test>
  void forget(ByteRange range, const Test& test);
  bool check_order(const Access& access) const;

  Tensor memory_;
  std::mutex mutex_;
  /// Absent if the host's writes are not watched, or no longer.
  std::optional<SentBytes> sent_;
  /// How many more bytes a plain run may compare with `sent_`.
  std::int64_t budget_ = 0;
  std::vector<Access> accesses_;
  /// Under `--sanitize`, on the latest results until the host next calls XRT about this memory.
  std::optional<os::ReadTrap> trap_;
  bool sets_traps_ = false;
};

}  // namespace ironsand::host
