#pragma once

// Registers are a view of the Machine's state, and not a second model of it. This turns a write
// into a change of the memory, lock, descriptor, queue or core that its address names, for the
// Machine and the timing model alike.

#include <map>
#include <set>
#include <utility>

#include "compile/register_target.hpp"
#include "machine/rules/descriptor_table.hpp"
#include "machine/rules/descriptor_words.hpp"

namespace ironsand::machine {

/// What a write can do to the array.
class RegisterEffects {
 public:
  /// Comes before a change that an actor could see. The array should run as far as it can first.
  virtual void before_visible_write() = 0;
  /// Whether a channel has still to read the descriptor.
  virtual bool is_queued(const WrittenDescriptor& descriptor) const = 0;
  virtual std::uint32_t read_memory(BufferByte at) = 0;
  virtual void write_memory(BufferByte at, std::uint32_t value, std::uint32_t mask,
                            const Location& where) = 0;
  virtual std::int64_t lock_value(ir::LockId lock) const = 0;
  virtual void set_lock(ir::LockId lock, int value) = 0;
  /// A descriptor that reaches into a host tensor is about to be run.
  virtual void check_bounds(const EncodedDescriptor& descriptor, int channel) = 0;
  virtual void push(int channel, const QueuedTask& task) = 0;
  /// Drops the channel's tasks.
  virtual void reset_channel(int channel) = 0;
  /// A core that `restarts` goes back to its first instruction, and keeps its memory.
  virtual void control_core(int core, bool restarts, bool runs) = 0;

 protected:
  ~RegisterEffects() = default;
};

class Registers {
 public:
  Registers(const Image& image, DescriptorTables& tables, RegisterEffects& effects)
      : image_(image), tables_(tables), effects_(effects) {}
  /// Back to what a load leaves.
  void reset();

  // `call` is the one that is running, and `where` the operation's line.
  void write(const ir::RegisterAddress& at, std::int64_t value, std::int64_t mask,
             const CallData& call, Location where);
  void write(const ir::WriteBlock& op, const CallData& call, Location where);
  void patch_address(const ir::PatchAddress& op, std::int64_t offset, const CallData& call,
                     Location where);
  /// Only memory, locks and descriptors can be read.
  std::uint32_t read(const ir::RegisterAddress& at, Location where);
  /// `word` is the scratchpad's that the operation names.
  void update(const ir::UpdateFromScratchpad& op, std::uint32_t word, const CallData& call,
              Location where);
  void push(const ChannelRegister& queue, std::int64_t number, std::int64_t repeats,
            bool issues_token, const CallData& call, Location where);

  /// Comes before a task that starts there is pushed.
  void decode_chain(WrittenDescriptor& first, int channel);
  /// A descriptor is written a word at a time, and may make no sense in between. So one that is
  /// queued is decoded only here, which must be called before the array runs.
  void decode_queued() {
    if (!changed_.empty()) decode_changed();
  }

 private:
  /// A tile's position, and a number in its table.
  using Key = std::pair<int, int>;
  struct Entry {
    DescriptorWords source;
    /// Any channel of its tile.
    int channel;
    bool is_decoded = false;
    EncodedDescriptor decoded = {};
    /// Used if the table had nothing at this number.
    WrittenDescriptor own = {};
  };

  void write(const RegisterTarget& target, std::uint32_t value, std::uint32_t mask,
             const CallData& call, Location where);
  /// The words that a descriptor has now.
  DescriptorWords words_of(const DescriptorWord& word, int channel) const;
  /// Null if the tile has no channel that could run it.
  Entry* begin_write(const DescriptorWord& word, std::uint32_t mask, Location where);
  void write_word(const DescriptorWord& word, std::uint32_t value, std::uint32_t mask,
                  Location where);
  void write_channel(const ChannelRegister& channel, std::uint32_t value, std::uint32_t mask,
                     const CallData& call, Location where);
  void write_core(TilePlace tile, std::uint32_t value, std::uint32_t mask, Location where);
  WrittenDescriptor& written_at(int channel, std::int64_t number, Location where);
  void decode_changed();
  Key key_of(int channel, int number) const {
    return {image_.tile_of_channel(channel).position(), number};
  }

  const Image& image_;
  DescriptorTables& tables_;
  RegisterEffects& effects_;
  std::map<Key, Entry> entries_;
  /// Entries that were written while they were queued.
  std::set<Key> changed_;
  /// By core: the control register of each that the sequence has written.
  std::map<int, std::uint32_t> core_controls_;
};

}  // namespace ironsand::machine
