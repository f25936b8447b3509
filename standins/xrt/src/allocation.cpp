#include "allocation.hpp"

#include <limits>
#include <system_error>

#include "core/allocate.hpp"
#include "os/memory.hpp"

namespace ironsand::host {
namespace {

// Watching the host's writes takes a copy of the buffer, and a comparison before each run. Without
// `--sanitize` these two limits keep that cheap.
constexpr std::int64_t largest_watched_bytes = 256 << 20;
constexpr std::int64_t comparison_budget_bytes = 1 << 30;
/// Older accesses are forgotten, so that a host that never syncs does not slow down.
constexpr std::size_t most_accesses = 256;

bool overlap(ByteRange a, ByteRange b) {
  return std::max(a.begin, b.begin) < std::min(a.end, b.end);
}

std::optional<std::int64_t> first_within(const std::vector<ByteRange>& ranges, ByteRange within) {
  for (const ByteRange range : ranges) {
    if (overlap(range, within)) return std::max(range.begin, within.begin);
  }
  return std::nullopt;
}

Tensor new_pages(std::int64_t bytes) try {
  if (bytes > os::physical_memory_bytes())
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory));
  // A host that runs far past a buffer then faults, as it would with a driver's mapping.
  const std::shared_ptr<std::byte> pages = os::map_guarded(bytes, os::page_bytes());
  return Tensor::wrap(pages.get(), array_of<std::uint8_t>(bytes), pages);
} catch (const std::system_error& error) {
  fail(Kind::memory, Location::unknown(), "cannot make a buffer of {} bytes: {}", bytes,
       error.code().message());
}

}  // namespace

void Submission::await() const {
  std::uint64_t known = queue->awaited;
  while (known < number && !queue->awaited.compare_exchange_weak(known, number)) continue;
}

Allocation::Allocation(std::int64_t bytes) : memory_(new_pages(bytes)) {
  start_watching();
  sets_traps_ = Options::from_environment().sanitize;
}

Allocation::Allocation(void* memory, std::int64_t bytes, std::shared_ptr<void> owner)
    : memory_(Tensor::wrap(memory, array_of<std::uint8_t>(bytes), std::move(owner))) {
  start_watching();
}

void Allocation::start_watching() {
  const bool sanitizes = Options::from_environment().sanitize;
  budget_ = sanitizes ? std::numeric_limits<std::int64_t>::max() : comparison_budget_bytes;
  if (sanitizes || memory_.bytes() <= largest_watched_bytes) sent_.emplace(memory_);
}

template <class Test>
const Allocation::Access* Allocation::find(ByteRange range, bool is_write, const Test& test) const {
  const auto found = std::ranges::find_if(accesses_, [&](const Access& access) {
    return access.is_write == is_write && overlap(access.range, range) && test(access);
  });
  return found == accesses_.end() ? nullptr : &*found;
}

/// Takes the range out of each access that passes the test.
template <class Test>
void Allocation::forget(ByteRange range, const Test& test) {
  std::vector<Access> kept;
  for (Access& access : accesses_) {
    if (!access.is_write && access.run.is_awaited()) continue;
    if (!overlap(access.range, range) || !test(access)) {
      kept.push_back(std::move(access));
      continue;
    }
    for (const ByteRange rest :
         {ByteRange{access.range.begin, range.begin}, ByteRange{range.end, access.range.end}}) {
      if (rest.begin < rest.end)
        kept.push_back({rest, access.is_write, access.run, access.binding});
    }
  }
  accesses_ = std::move(kept);
}

void Allocation::flush(ByteRange range, bool is_for_reading, Location where) {
  const std::lock_guard lock(mutex_);
  trap_.reset();
  const auto is_running = [](const Access& access) { return !access.run.is_awaited(); };
  // A host may sync a whole buffer for the sake of a part that an earlier run has written.
  const Access* writer = is_for_reading && !find(range, true, std::not_fn(is_running))
                             ? find(range, true, is_running)
                             : nullptr;
  if (writer != nullptr) {
    report_finding({Kind::race,
                    where,
                    "this sync comes before the wait for the run that writes the buffer, so on a "
                    "device the results may not be there yet",
                    {writer->note()}},
                   "early sync");
  }
  const Access* reader = find(range, false, [&](const Access& access) {
    const std::int64_t begin = std::max(range.begin, access.range.begin);
    const std::int64_t end = std::min(range.end, access.range.end);
    return is_running(access) && sent_ && !sent_->unsent(begin, end - begin).empty();
  });
  if (reader != nullptr) {
    report_finding({Kind::race,
                    where,
                    "the host changed this buffer before the wait for a run that reads it, so on a "
                    "device that run can get the new values",
                    {reader->note()}},
                   "early write");
  }
  if (sent_) sent_->send(range.begin, range.end - range.begin);
  const ByteRange lines{range.begin / cache_line_bytes * cache_line_bytes,
                        round_up(range.end, cache_line_bytes)};
  // A sync that was reported as early need not be reported as missing too.
  forget(lines, [&](const Access& access) {
    return access.is_write && (writer != nullptr || !is_running(access));
  });
}

void Allocation::report_stale_read(const Access& writer, const std::string& what, Location where) {
  Diagnostic finding{
      Kind::race, where,
      fmt::format("the host reads {} with no {}, so on a device it can get the earlier values",
                  what, writer.run.is_awaited() ? "sync after the run" : "wait for the run")};
  if (where != writer.run.where) finding.notes.push_back(writer.note());
  finding.notes.push_back(
      {where, "wait for the run, and then call sync(XCL_BO_SYNC_BO_FROM_DEVICE)"});
  report_finding(std::move(finding), "stale read");
}

void Allocation::check_read(ByteRange range, Location where) {
  const std::lock_guard lock(mutex_);
  trap_.reset();
  if (const Access* writer = find(range, true, [](const Access&) { return true; }))
    report_stale_read(*writer, "a run's results", where);
}

/// Only pages that hold nothing but results are closed, so that no sound access meets the trap.
void Allocation::trap_reads(const Access& writer) {
  const std::int64_t page = os::page_bytes();
  const std::int64_t begin = round_up(writer.range.begin, page);
  const std::int64_t end = writer.range.end == memory_.bytes() ? round_up(writer.range.end, page)
                                                               : writer.range.end / page * page;
  if (begin >= end) return;
  const std::byte* start = memory_.data() + writer.binding.offset;
  trap_.emplace(std::span(memory_.data() + begin, end - begin), [=](const std::byte* address) {
    report_stale_read(writer,
                      fmt::format("byte {} of this run's {} through a pointer", address - start,
                                  writer.binding.name),
                      writer.run.where);
  });
}

std::vector<ByteRange> Allocation::unflushed(ByteRange range) {
  const std::lock_guard lock(mutex_);
  trap_.reset();
  if (budget_ <= 0) sent_.reset();
  if (!sent_) return {};
  budget_ -= range.end - range.begin;
  std::vector<ByteRange> found;
  for (const auto& [begin, end] : sent_->unsent(range.begin, range.end - range.begin))
    found.push_back({begin, end});
  return found;
}

void Allocation::forget_all() {
  const std::lock_guard lock(mutex_);
  trap_.reset();
  if (sent_) sent_->send(0, memory_.bytes());
  accesses_.clear();
}

/// Only runs of one context wait for each other.
bool Allocation::check_order(const Access& access) const {
  const auto is_unordered = [&](const Access& other) {
    return other.run.queue != access.run.queue && !other.run.is_awaited();
  };
  const Access* other = find(access.range, true, is_unordered);
  if (other == nullptr && access.is_write) other = find(access.range, false, is_unordered);
  if (other == nullptr) return false;
  return report_finding(
      {Kind::race,
       access.run.where,
       fmt::format(
           "this run {} {}, which a run of another context may still be {}; wait for that first",
           access.is_write ? "writes" : "reads", access.binding.name,
           other->is_write ? "writing" : "reading"),
       {other->note()}},
      "two contexts");
}

bool Allocation::record(const Submission& run, const Binding& binding, HostUse use,
                        const std::vector<ByteRange>& unflushed_before) {
  const std::lock_guard lock(mutex_);
  bool has_failed = false;
  for (const bool is_write : {false, true}) {
    const ByteRange part = is_write ? use.written : use.read;
    if (part.begin == part.end) continue;
    const Access access{
        {binding.offset + part.begin, binding.offset + part.end}, is_write, run, binding};
    if (const auto byte = first_within(unflushed_before, access.range)) {
      has_failed |= report_finding(
          {Kind::race,
           run.where,
           fmt::format("the host changed byte {} of {} and did not sync it, so on a device {}",
                       *byte - binding.offset, binding.name,
                       is_write ? "the host's cache can overwrite the result"
                                : "the run can read the earlier value"),
           {{run.where, "call sync(XCL_BO_SYNC_BO_TO_DEVICE) after the last write to the buffer"}}},
          binding.name);
    }
    has_failed |= check_order(access);
    if (is_write) trap_.reset();
    if (is_write && sent_) sent_->send(access.range.begin, part.end - part.begin);
    if (is_write && sets_traps_) trap_reads(access);
    forget(access.range, [&](const Access& older) { return older.is_write == is_write; });
    if (accesses_.size() >= most_accesses) accesses_.erase(accesses_.begin());
    accesses_.push_back(access);
  }
  return has_failed;
}

}  // namespace ironsand::host
