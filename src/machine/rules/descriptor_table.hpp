#pragma once

// Each tile has a numbered table of buffer descriptors, which a load and the sequence write, and
// which its channels read. A task is the number of a first descriptor, pushed onto a channel.
//
// An entry of the table points to the descriptor that was last written there. When a task is
// configured over a descriptor that is still queued, a device runs the new one in its place. Here
// the queue keeps the old one, so that the run can go on after the finding.

#include <deque>
#include <ranges>
#include <span>
#include <vector>

#include "compile/image.hpp"
#include "device/descriptor_numbers.hpp"

namespace ironsand::machine {

class AliasSlot;
struct CallData;

/// One writing of an entry of a table.
struct WrittenDescriptor {
  const EncodedDescriptor* fields;
  /// Null at the end of a chain.
  WrittenDescriptor* next = nullptr;
  /// The call that wrote it, whose tensors it moves. Null if a load did.
  const CallData* call = nullptr;
  /// Set if its memory can be an alias.
  AliasSlot* alias = nullptr;
  /// `ir::none` if the table was full, which the device's compiler would have refused.
  int number = ir::none;
  /// Which of its iteration's steps comes next. A device keeps this in the descriptor too.
  int step = 0;
  /// It was written by `dma_memcpy_nd`, whose numbers are the user's to manage and are never freed.
  bool is_unmanaged = false;
  /// Its registers have been written directly, so `fields` changes when they are written again.
  bool is_in_words = false;

  /// The channel that it was last queued on, and how many tasks that had been given before.
  int channel = ir::none;
  std::int64_t task = 0;
  /// It is all of that task, and runs once.
  bool is_read_once = false;
};

/// What one call gave the sequence and what that wrote. It lasts until the call's last transfer
/// ends, which can be during a later call.
struct CallData {
  /// By parameter; a scalar's is empty.
  std::vector<Tensor> tensors;
  /// Keeps the descriptors of its tasks, if its sequence is not the configuration's own.
  std::shared_ptr<const Image> image;
  /// Of tasks whose numbers the sequence computed.
  std::deque<EncodedChain> chains;
  std::deque<WrittenDescriptor> descriptors;
  /// A bit for each of the first 64 parameters: nothing writes its tensor before the call returns.
  std::uint64_t constant_tensors = 0;
};

/// An entry of a channel's queue.
struct QueuedTask {
  /// Null for a task that the sequence computed to move nothing.
  WrittenDescriptor* first;
  std::int64_t runs;
  bool issues_token;
  std::uint32_t pad_word;
  /// Null for a chain that started at load.
  const CallData* call;
};

/// Notes in each descriptor of a task that the channel will run it, after so many earlier tasks.
void mark_as_queued(const QueuedTask& task, int channel, std::int64_t earlier);

/// A chain that the sequence has written, and can start.
struct ConfiguredTask {
  /// `call` is the one that wrote it.
  QueuedTask queued(const CallData& call) const;
  std::ranges::subrange<std::deque<WrittenDescriptor>::iterator> descriptors(CallData& call) const {
    const auto start = call.descriptors.begin() + position;
    return {start, start + std::ssize(chain->descriptors)};
  }

  const ChannelOperation* operation;
  const EncodedChain* chain;
  /// Where its descriptors start in `CallData::descriptors`, and the first of them.
  std::int64_t position;
  WrittenDescriptor* first;
  /// The numbers that it keeps from other tasks until it is awaited or freed.
  DescriptorSet kept = 0;
};

/// Adds a chain's descriptors to `call`, linked but with no numbers, and returns the first.
WrittenDescriptor* add_descriptors(CallData& call, const EncodedChain& chain);

/// The tables of all tiles that have a channel.
class DescriptorTables {
 public:
  explicit DescriptorTables(const Image& image);
  /// Back to what a load leaves.
  void load();

  /// The descriptors of the chain that a channel starts at load, and then of those behind it.
  std::span<WrittenDescriptor> loaded_chain(int channel);
  /// `position` counts those chains from 0.
  QueuedTask loaded_task(int channel, std::size_t position = 0);

  /// The entry for a number on the channel's tile. It is null if nothing is written there.
  WrittenDescriptor*& entry(int channel, int number) {
    return tables_[table_of_channel_[channel]].entries[number];
  }
  /// Makes the descriptor the entry for its number.
  void put(int channel, WrittenDescriptor& descriptor);
  /// Whether a task that is neither awaited nor freed has that number.
  bool is_kept(int channel, int number) const {
    return (tables_[table_of_channel_[channel]].kept & only_descriptor(number)) != 0;
  }

  /// The device's compiler numbers the tasks of each sequence afresh.
  void begin_sequence();
  /// Makes a task's descriptors and numbers them as that compiler would. Nothing is written yet.
  ConfiguredTask number_task(const ChannelOperation& operation, const EncodedChain& chain,
                             CallData& call) const;
  void write(ConfiguredTask& task, CallData& call);
  /// Awaiting or freeing a task lets later ones have its numbers.
  void give_back(ConfiguredTask& task);

  /// Empties the entries that a call wrote, before its data is let go.
  void forget(const CallData& call);

 private:
  struct Table {
    std::vector<WrittenDescriptor*> entries;
    DescriptorSet kept = 0;
    /// The entries that some call wrote.
    DescriptorSet written = 0;
  };

  const Image& image_;
  std::vector<Table> tables_;
  std::vector<int> table_of_channel_;
  /// The chains that start at load, one after another, and where each channel's starts.
  std::vector<WrittenDescriptor> loaded_;
  std::vector<std::size_t> first_loaded_;
};

}  // namespace ironsand::machine
