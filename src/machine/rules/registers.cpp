#include "machine/rules/registers.hpp"

#include <utility>

#include "core/fail.hpp"
#include "design/registers.hpp"

namespace ironsand::machine {
namespace {

constexpr int shim_address_word = 1;
constexpr std::uint32_t enable_bit = 1;
constexpr std::uint32_t reset_bit = ir::RegisterMap::reset_bit;
/// These say where a channel's tokens go, and here they always reach the sequence.
constexpr std::uint32_t controller_bits = 0xff00;

std::uint32_t merged(std::uint32_t old, std::uint32_t value, std::uint32_t mask) {
  return (old & ~mask) | (value & mask);
}

}  // namespace

void Registers::reset() {
  entries_.clear();
  changed_.clear();
  core_controls_.clear();
}

void Registers::write(const ir::RegisterAddress& at, std::int64_t value, std::int64_t mask,
                      const CallData& call, Location where) {
  write(register_target(image_.design, at, 0, where), static_cast<std::uint32_t>(value),
        static_cast<std::uint32_t>(mask), call, where);
}

void Registers::write(const ir::WriteBlock& op, const CallData& call, Location where) {
  for (std::int64_t i = 0; i < std::ssize(op.words); ++i)
    write(register_target(image_.design, op.at, i, where), op.words[i], ~0U, call, where);
}

void Registers::write(const RegisterTarget& target, std::uint32_t value, std::uint32_t mask,
                      const CallData& call, Location where) {
  if (const auto* word = std::get_if<DescriptorWord>(&target)) {
    write_word(*word, value, mask, where);
  } else if (const auto* channel = std::get_if<ChannelRegister>(&target)) {
    write_channel(*channel, value, mask, call, where);
  } else if (const auto* core = std::get_if<CoreControl>(&target)) {
    write_core(core->tile, value, mask, where);
  } else if (const auto* memory = std::get_if<MemoryWord>(&target)) {
    effects_.before_visible_write();
    effects_.write_memory(
        memory_at_address(image_, memory->tile, memory->address, sizeof value, where), value, mask,
        where);
  } else if (const auto* named = std::get_if<LockValue>(&target)) {
    effects_.before_visible_write();
    const ir::LockId lock = lock_with_number(image_.design, named->tile, named->number);
    const auto old = static_cast<std::uint32_t>(effects_.lock_value(lock));
    effects_.set_lock(lock, static_cast<int>(merged(old, value, mask) & max_lock_value));
  }
}

std::uint32_t Registers::read(const ir::RegisterAddress& at, Location where) {
  const RegisterTarget target = register_target(image_.design, at, 0, where);
  effects_.before_visible_write();
  if (const auto* memory = std::get_if<MemoryWord>(&target))
    return effects_.read_memory(memory_at_address(image_, memory->tile, memory->address, 4, where));
  if (const auto* lock = std::get_if<LockValue>(&target)) {
    return static_cast<std::uint32_t>(
        effects_.lock_value(lock_with_number(image_.design, lock->tile, lock->number)));
  }
  const auto* word = std::get_if<DescriptorWord>(&target);
  if (word == nullptr) {
    fail(Kind::unsupported, where, "reading the register at {:#x} of tile ({}, {})", at.offset,
         at.column, at.row);
  }
  const int channel = any_channel_at(image_, word->tile);
  return channel == ir::none ? 0 : words_of(*word, channel).words[word->word];
}

void Registers::update(const ir::UpdateFromScratchpad& op, std::uint32_t word, const CallData& call,
                       Location where) {
  using enum ir::UpdateFromScratchpad::Function;
  const std::uint64_t value = word;
  const std::uint64_t change = op.function == multiply ? value * op.operand
                               : op.function == add    ? value + op.operand
                                                       : value - op.operand;
  constexpr std::uint32_t low_bits = ~3U, high_bits = 0xffff;
  const RegisterTarget target = register_target(image_.design, op.at, 0, where);
  if (const auto* own = std::get_if<DescriptorWord>(&target);
      own != nullptr && own->tile.row == 0 && own->word == shim_address_word) {
    // A host address is known here only as a place in one of the call's buffers.
    Entry* entry = begin_write(*own, ~0U, where);
    if (entry == nullptr) return;
    constexpr int unused_bits = 16;
    std::int64_t& offset = entry->source.host_offset;
    offset = static_cast<std::int64_t>((offset + change) << unused_bits) >> unused_bits & ~3;
    if (offset < 0)
      fail(Kind::out_of_bounds, where, "this moves a transfer to byte {} of its buffer", offset);
    return;
  }
  ir::RegisterAddress high = op.at;
  high.offset += 4;
  const std::uint64_t sum =
      (std::uint64_t{read(high, where) & high_bits} << 32 | (read(op.at, where) & low_bits)) +
      change;
  write(op.at, static_cast<std::uint32_t>(sum) & low_bits, ~0U, call, where);
  write(high, static_cast<std::int64_t>(sum >> 32), high_bits, call, where);
}

DescriptorWords Registers::words_of(const DescriptorWord& word, int channel) const {
  const WrittenDescriptor* now = tables_.entry(channel, word.number);
  if (now != nullptr && !now->is_in_words) {
    return encode_descriptor(image_, word.tile, word.number, *now->fields,
                             now->next != nullptr ? now->next->number : ir::none);
  }
  const auto entry = entries_.find(key_of(channel, word.number));
  if (now != nullptr) return entry->second.source;
  DescriptorWords words{word.tile, word.number};
  // The table forgets a descriptor with the call whose buffer it pointed into, but a device keeps
  // the other words.
  if (entry != entries_.end() && !entry->second.source.before)
    words.words = entry->second.source.words;
  return words;
}

Registers::Entry* Registers::begin_write(const DescriptorWord& word, std::uint32_t mask,
                                         Location where) {
  const int channel = any_channel_at(image_, word.tile);
  if (channel == ir::none) return nullptr;
  const Key key = key_of(channel, word.number);
  Entry& entry = entries_.try_emplace(key, Entry{{word.tile, word.number}, channel}).first->second;
  const WrittenDescriptor* now = tables_.entry(channel, word.number);
  if (now != nullptr && !changed_.contains(key) && effects_.is_queued(*now)) {
    effects_.before_visible_write();
    if (effects_.is_queued(*now)) changed_.insert(key);
  }
  if (now == nullptr || !now->is_in_words) entry.source = words_of(word, channel);
  if (now == nullptr) {
    entry.own = {.fields = &entry.decoded, .number = word.number};
    tables_.put(channel, entry.own);
  }
  // A queued task sees the change, so the descriptor that the table has is changed in place.
  tables_.entry(channel, word.number)->is_in_words = true;
  entry.source.written[word.word] |= mask;
  entry.source.where = where;
  entry.is_decoded = false;
  return &entry;
}

void Registers::write_word(const DescriptorWord& word, std::uint32_t value, std::uint32_t mask,
                           Location where) {
  Entry* entry = begin_write(word, mask, where);
  if (entry == nullptr) return;
  entry->source.words[word.word] = merged(entry->source.words[word.word], value, mask);
  if (word.word == shim_address_word) entry->source.host = ir::none;
}

void Registers::patch_address(const ir::PatchAddress& op, std::int64_t offset, const CallData& call,
                              Location where) {
  const RegisterTarget target = register_target(image_.design, op.at, 0, where);
  const auto* word = std::get_if<DescriptorWord>(&target);
  if (word == nullptr || word->tile.row != 0 || word->word != shim_address_word)
    reject(where, "an address patch must name the second word of a shim's descriptor");
  if (offset < 0 || offset % 4 != 0)
    fail(Kind::descriptor, where, "a transfer starts at a whole word of its buffer, not at byte {}",
         offset);
  Entry* entry = begin_write(*word, ~0U, where);
  if (entry == nullptr) return;
  entry->source.host = op.argument;
  entry->source.host_offset = offset;
  tables_.entry(entry->channel, word->number)->call = &call;
}

void Registers::write_channel(const ChannelRegister& channel, std::uint32_t value,
                              std::uint32_t mask, const CallData& call, Location where) {
  value &= mask;
  if (channel.is_queue) {
    const int number_bits = channel.tile.row == 1 ? 6 : 4;
    return push(channel, value % (1U << number_bits), value >> 16 & 0xff, value >> 31 != 0, call,
                where);
  }
  const bool can_reset = channel.tile.row != 0;
  if (const std::uint32_t other =
          value & ~(controller_bits | enable_bit | (can_reset ? reset_bit : 0))) {
    fail(Kind::unsupported, where,
         "bits {:#x} of a channel's control register (pausing, compression, out-of-order "
         "descriptors and finishing on a packet's end)",
         other);
  }
  const int id = channel_at(image_, channel.tile, channel.direction, channel.index);
  if ((value & reset_bit) == 0 || id == ir::none) return;
  effects_.before_visible_write();
  effects_.reset_channel(id);
}

void Registers::write_core(TilePlace tile, std::uint32_t value, std::uint32_t mask,
                           Location where) {
  const int core = core_at(image_.design, tile);
  if (core == ir::none)
    reject(where, "this controls the core of tile ({}, {}), which has no program", tile.column,
           tile.row);
  effects_.before_visible_write();
  std::uint32_t& control = core_controls_.try_emplace(core, enable_bit).first->second;
  control = merged(control, value, mask);
  const bool is_reset = (control & reset_bit) != 0;
  effects_.control_core(core, is_reset, !is_reset && (control & enable_bit) != 0);
}

WrittenDescriptor& Registers::written_at(int channel, std::int64_t number, Location where) {
  const ChannelImage& own = image_.channels[channel];
  const DescriptorRange range(image_.tile_of_channel(channel).kind, own.channel.index);
  if (number < range.first || number >= range.first + range.count) {
    fail(Kind::descriptor, where, "{} can run descriptors {} to {}, and not {}",
         image_.describe_channel(channel), range.first, range.first + range.count - 1, number);
  }
  WrittenDescriptor* written = tables_.entry(channel, static_cast<int>(number));
  if (written == nullptr) {
    fail(Kind::descriptor, where, "{} is given descriptor {}, which nothing has written",
         image_.describe_channel(channel), number);
  }
  return *written;
}

void Registers::decode_chain(WrittenDescriptor& first, int channel) {
  std::set<const WrittenDescriptor*> seen;
  for (WrittenDescriptor* own = &first; own != nullptr && seen.insert(own).second;
       own = own->next) {
    if (!own->is_in_words) continue;
    Entry& entry = entries_.at(key_of(channel, own->number));
    if (entry.is_decoded) continue;
    bool keeps_next = false;
    entry.decoded = decode_descriptor(image_, entry.source, keeps_next);
    if (entry.decoded.host != ir::none) effects_.check_bounds(entry.decoded, channel);
    entry.is_decoded = true;
    own->fields = &entry.decoded;
    own->step = static_cast<int>(entry.decoded.iteration.current);
    if (keeps_next) continue;
    own->next = entry.decoded.next == ir::none
                    ? nullptr
                    : &written_at(channel, entry.decoded.next, entry.decoded.where);
  }
}

void Registers::decode_changed() {
  for (const Key& key : std::exchange(changed_, {})) {
    WrittenDescriptor& own = *tables_.entry(entries_.at(key).channel, key.second);
    if (own.channel != ir::none) decode_chain(own, own.channel);
  }
}

void Registers::push(const ChannelRegister& queue, std::int64_t number, std::int64_t repeats,
                     bool issues_token, const CallData& call, Location where) {
  const int channel = channel_at(image_, queue.tile, queue.direction, queue.index);
  if (channel == ir::none) {
    if (receives_trace(image_.design, queue.tile, queue.direction, queue.index)) return;
    fail(Kind::routing, where, "this starts {} channel {} of tile ({}, {}), which no flow uses",
         queue.direction == Direction::send ? "MM2S" : "S2MM", queue.index, queue.tile.column,
         queue.tile.row);
  }
  if (repeats < 0 || repeats >= max_task_runs) {
    fail(Kind::descriptor, where, "a task's repeat count is from 0 to {}, not {}",
         max_task_runs - 1, repeats);
  }
  WrittenDescriptor& first = written_at(channel, number, where);
  decode_chain(first, channel);
  effects_.push(channel, {&first, repeats + 1, issues_token, 0, &call});
}

}  // namespace ironsand::machine
