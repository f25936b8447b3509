#include "machine/record/record.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "machine/array.hpp"

namespace ironsand::machine {
namespace {

using Words = std::vector<std::int64_t>;

void write_channel(const DmaChannel& channel, std::int64_t in_flight, Words& words) {
  const bool runs_loaded_chain = !channel.tasks.empty() && channel.tasks.front().call == nullptr;
  const std::int64_t queued = std::ssize(channel.tasks) - (runs_loaded_chain ? 1 : 0);
  words.insert(words.end(), {runs_loaded_chain, channel.descriptor_position(), channel.runs_left(),
                             channel.remaining(), channel.tokens, in_flight, queued});
  if (queued == 0) return;
  for (const QueuedTask& task : channel.tasks) {
    if (task.call == nullptr) continue;
    const auto& descriptors = task.chain->descriptors;
    words.insert(words.end(), {task.issues_token, task.chain->runs, std::ssize(descriptors)});
    for (const EncodedDescriptor& descriptor : descriptors) {
      words.insert(words.end(), {std::bit_cast<std::int64_t>(descriptor.source), descriptor.length,
                                 descriptor.walk.run});
    }
  }
}

StartState::Channel read_channel(const std::int64_t*& words) {
  StartState::Channel channel;
  channel.runs_loaded_chain = *words++ != 0;
  channel.descriptor = static_cast<int>(*words++);
  channel.runs_left = *words++;
  channel.remaining = *words++;
  channel.tokens = static_cast<int>(*words++);
  channel.in_flight = *words++;
  channel.tasks.resize(*words++);
  for (auto& [chain, issues_token] : channel.tasks) {
    issues_token = *words++ != 0;
    chain.runs = *words++;
    chain.descriptors.resize(*words++);
    for (EncodedDescriptor& descriptor : chain.descriptors) {
      descriptor.source = std::bit_cast<const ir::Descriptor*>(*words++);
      descriptor.length = *words++;
      descriptor.walk.run = *words++;
    }
  }
  return channel;
}

void write_core(const Core& core, Words& words) {
  const Instruction* first = core.code().instructions.data();
  const Instruction* at = &core.next_instruction();
  const CascadeLink* cascade = core.ports.cascade_in;
  words.insert(words.end(), {at - first, cascade != nullptr ? std::ssize(cascade->words) : 0});
  for (const Core::RingState& ring : core.rings()) words.push_back(ring.held);
  for (const Instruction* loop : core.log.loops) {
    if (first + loop->imm <= at && at <= loop)
      words.insert(words.end(), {loop - first, core.passes_left(*loop)});
  }
  words.push_back(ir::none);
}

StartState::Core read_core(const Bytecode& code, const std::int64_t*& words) {
  StartState::Core core;
  core.instruction = static_cast<int>(*words++);
  core.cascade_words_in = static_cast<int>(*words++);
  for (std::size_t i = 0; i < code.rings.size(); ++i)
    core.held.push_back(static_cast<int>(*words++));
  for (; *words != ir::none; words += 2) core.loops.emplace_back(words[0], words[1]);
  ++words;
  return core;
}

}  // namespace

const RecentRecords::Entry& RecentRecords::find_or_add(const CallRecord& record,
                                                       const TileArray* array) {
  for (const Entry& entry : entries_) {
    if (entry.record && *entry.record == record && (entry.end || array == nullptr)) return entry;
  }
  Snapshot end = array != nullptr ? snapshot_of(*array) : nullptr;
  return entries_[added_++ % capacity] = {std::make_shared<const CallRecord>(record),
                                          std::move(end)};
}

Snapshot RecentRecords::snapshot_of(const TileArray& array) const {
  Words words;
  for (const LockState& lock : array.hardware.locks) words.push_back(lock.value);
  for (const DmaChannel& channel : array.channels)
    write_channel(channel, array.stream_of(channel).in_flight_to(channel), words);
  for (const Core& core : array.cores) write_core(core, words);
  // Records compare their starts by address.
  for (const Entry& entry : entries_) {
    if (entry.end && *entry.end == words) return entry.end;
  }
  return std::make_shared<const Words>(std::move(words));
}

StartState::StartState(const Image& image, const CallRecord& record) {
  if (!record.start) {
    for (const ir::Lock& lock : image.design.locks) locks.push_back(lock.initial_value);
    for (const ChannelImage& channel : image.channels)
      channels.push_back({{}, channel.started_at_load.has_value()});
    for (const Bytecode& code : image.cores)
      cores.push_back({0, std::vector<int>(code.rings.size())});
    return;
  }
  const std::int64_t* words = record.start->data();
  locks.assign(words, words + image.design.locks.size());
  words += locks.size();
  for (std::size_t i = 0; i < image.channels.size(); ++i) channels.push_back(read_channel(words));
  for (const Bytecode& code : image.cores) cores.push_back(read_core(code, words));
}

}  // namespace ironsand::machine
