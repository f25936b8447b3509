#pragma once

// The race detector, which also notices reads of memory that was never written. Cores, channels
// and the sequence report their accesses to it, and it compares their vector clocks.

#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "compile/image.hpp"
#include "machine/check/access_map.hpp"
#include "machine/check/findings.hpp"

namespace ironsand::machine {

/// A plain run has one only if a core reads a runtime parameter, and then watches nothing else.
class Monitor {
 public:
  static bool is_needed(const Image& image, bool sanitize);
  Monitor(const Image& image, std::byte* memory, bool sanitize, Findings& findings);
  /// Back to the state of a load.
  void reset();
  /// Takes in the locks and buffers that the Image has gained.
  void follow_image();
  void mark_written(ir::BufferId buffer);

  /// Goes with `Findings::forget`.
  void forget_warnings() {
    for (BufferState& buffer : buffers_) buffer.warned.clear();
    host_warned_.clear();
  }

  bool sanitizes() const { return sanitize_; }
  Agent& sequencer() { return agents_.front(); }
  Agent& core(int index) { return agents_[1 + index]; }
  Agent& channel(int index) { return agents_[1 + image_.cores.size() + index]; }

  void acquire_lock(Agent& agent, const ir::LockUse& use) {
    use.exact ? locks_[use.lock].watch(agent) : locks_[use.lock].take(agent, use.amount);
  }
  void give_lock(Agent& agent, ir::LockId lock, int amount) { locks_[lock].give(agent, amount); }
  void set_lock(ir::LockId lock, int value);

  /// Whether accesses to the buffer need reporting at all.
  bool watches(ir::BufferId buffer) const { return buffers_[buffer].needs_reports; }
  bool is_written(ir::BufferId buffer, const std::byte* address) const;

  enum class Use {
    read,
    /// A read that may cover more than was used, so only a wholly unwritten range is suspect.
    broad_read,
    write
  };
  void access(Agent& agent, ir::BufferId buffer, const std::byte* address, std::int64_t bytes,
              Use use, Site site);

  /// Starts a call that is given these tensors, by parameter. `uses` are its sequence's.
  void begin_call(std::span<const Tensor> tensors, const Uses& uses);
  bool watches_host(int parameter) const { return sanitize_ && host_can_race_[parameter]; }
  void access_host(Agent& agent, const std::byte* address, std::int64_t bytes, bool is_write,
                   Location where);

 private:
  struct BufferState {
    bool can_race = false;
    bool needs_reports = false;
    std::int64_t unwritten_bytes = 0;
    /// A byte for each byte. Empty until a part, and not the whole, is written.
    std::vector<std::uint8_t> written;
    /// The last write of a part by a user's kernel, until a DMA first reads what it left.
    std::optional<Site> partial_write;
    AccessMap accesses;
    /// Saves building a message again and again. A buffer belongs to one island.
    std::set<std::tuple<Kind, const void*, std::uint32_t>> warned;
  };

  void find_shared_buffers();
  std::string describe(const Agent& agent) const;
  void note_written(BufferState& state, std::int64_t offset, std::int64_t bytes,
                    std::int64_t size) const;
  void warn_unwritten(const Agent& agent, ir::BufferId buffer, std::int64_t offset, Use use,
                      Site site);
  void check_tail(const Agent& agent, ir::BufferId buffer);
  void warn_race(const Touch& first, const Touch& second, std::string_view memory,
                 std::string_view cure);

  const Image& image_;
  std::byte* memory_;
  bool sanitize_;
  Findings& findings_;
  std::vector<Agent> agents_;
  std::vector<ClockQueue> locks_;
  std::vector<BufferState> buffers_;
  std::vector<bool> host_can_race_;
  AccessMap host_accesses_;
  std::set<std::pair<const void*, std::uint32_t>> host_warned_;
};

/// The user's line at a site.
Location line_of(const Site& site);

}  // namespace ironsand::machine
