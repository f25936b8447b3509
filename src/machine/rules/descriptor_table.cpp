#include "machine/rules/descriptor_table.hpp"

#include <bit>
#include <utility>

namespace ironsand::machine {
namespace {

WrittenDescriptor freshly_written(const EncodedDescriptor& fields, const CallData* call) {
  return {.fields = &fields, .call = call, .step = static_cast<int>(fields.iteration.current)};
}

const EncodedChain& chain_at_load(const ChannelImage& channel, std::size_t position) {
  return position == 0 ? *channel.started_at_load : channel.queued_at_load[position - 1];
}

}  // namespace

QueuedTask ConfiguredTask::queued(const CallData& call) const {
  return {first, chain->runs, operation->task->issue_token, chain->pad_word, &call};
}

void mark_as_queued(const QueuedTask& task, int channel, std::int64_t earlier) {
  // A chain may end in a ring, which leads back to a descriptor that is marked already.
  for (WrittenDescriptor* own = task.first;
       own != nullptr && (own->channel != channel || own->task != earlier); own = own->next) {
    own->channel = channel;
    own->task = earlier;
    own->is_read_once = task.runs == 1 && task.first->next == nullptr;
  }
}

WrittenDescriptor* add_descriptors(CallData& call, const EncodedChain& chain) {
  if (chain.descriptors.empty()) return nullptr;
  const std::size_t first = call.descriptors.size();
  for (const EncodedDescriptor& fields : chain.descriptors)
    call.descriptors.push_back(freshly_written(fields, &call));
  for (std::size_t i = 0; i < chain.descriptors.size(); ++i) {
    if (const int next = chain.descriptors[i].next; next != ir::none)
      call.descriptors[first + i].next = &call.descriptors[first + next];
  }
  return &call.descriptors[first];
}

DescriptorTables::DescriptorTables(const Image& image) : image_(image) {
  std::vector<int> table_at(image.design.device.columns() * Device::rows, ir::none);
  std::size_t loaded = 0;
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    const ir::Tile& tile = image.tile_of_channel(id);
    if (table_at[tile.position()] == ir::none) {
      table_at[tile.position()] = static_cast<int>(tables_.size());
      tables_.push_back({std::vector<WrittenDescriptor*>(limits_of(tile.kind).descriptors)});
    }
    table_of_channel_.push_back(table_at[tile.position()]);
    first_loaded_.push_back(loaded);
    loaded += image.channels[id].numbers.size();
  }
  loaded_.resize(loaded);
  load();
}

std::span<WrittenDescriptor> DescriptorTables::loaded_chain(int channel) {
  return std::span(loaded_).subspan(first_loaded_[channel],
                                    image_.channels[channel].numbers.size());
}

QueuedTask DescriptorTables::loaded_task(int channel, std::size_t position) {
  const ChannelImage& own = image_.channels[channel];
  WrittenDescriptor* first = loaded_chain(channel).data();
  for (std::size_t i = 0; i < position; ++i) first += chain_at_load(own, i).descriptors.size();
  const EncodedChain& chain = chain_at_load(own, position);
  return {first, chain.runs, false, chain.pad_word, nullptr};
}

void DescriptorTables::load() {
  for (Table& table : tables_) {
    for (; table.written != 0; table.written &= table.written - 1)
      table.entries[std::countr_zero(table.written)] = nullptr;
  }
  for (int id = 0; id < std::ssize(image_.channels); ++id) {
    const ChannelImage& channel = image_.channels[id];
    const std::span all = loaded_chain(id);
    for (std::size_t task = 0, i = 0; i < all.size(); ++task) {
      WrittenDescriptor* const first = &all[i];
      for (const EncodedDescriptor& fields : chain_at_load(channel, task).descriptors) {
        WrittenDescriptor& own = all[i];
        own.fields = &fields;
        own.next = fields.next == ir::none ? nullptr : first + fields.next;
        own.number = channel.numbers[i++];
        own.step = static_cast<int>(fields.iteration.current);
        own.channel = id;
        own.task = static_cast<std::int64_t>(task);
        own.is_in_words = false;
        entry(id, own.number) = &own;
      }
    }
  }
}

void DescriptorTables::put(int channel, WrittenDescriptor& descriptor) {
  Table& table = tables_[table_of_channel_[channel]];
  table.entries[descriptor.number] = &descriptor;
  table.written |= only_descriptor(descriptor.number);
}

void DescriptorTables::begin_sequence() {
  for (Table& table : tables_) table.kept = 0;
}

ConfiguredTask DescriptorTables::number_task(const ChannelOperation& operation,
                                             const EncodedChain& chain, CallData& call) const {
  const std::int64_t position = std::ssize(call.descriptors);
  const ConfiguredTask task{&operation, &chain, position, add_descriptors(call, chain)};
  const std::vector<ir::Descriptor>& declared = operation.task->chain.descriptors;
  const DescriptorRange range(image_.tile_of_channel(operation.channel).kind,
                              image_.channels[operation.channel].channel.index);
  DescriptorSet taken = tables_[table_of_channel_[operation.channel]].kept;
  for (const ir::Descriptor& descriptor : declared) {
    if (descriptor.number) taken |= only_descriptor(*descriptor.number);
  }
  for (std::size_t i = 0; i < chain.descriptors.size(); ++i) {
    const auto number = declared[i].number ? declared[i].number : range.lowest_free(taken);
    if (!number) continue;
    call.descriptors[position + i].number = *number;
    taken |= only_descriptor(*number);
  }
  return task;
}

void DescriptorTables::write(ConfiguredTask& task, CallData& call) {
  Table& table = tables_[table_of_channel_[task.operation->channel]];
  const ir::ConfigureTask& declared = *task.operation->task;
  const bool is_unmanaged = declared.is_memcpy && declared.chain.descriptors.front().number;
  for (WrittenDescriptor& own : task.descriptors(call)) {
    own.is_unmanaged = is_unmanaged;
    if (own.number == ir::none) continue;
    table.entries[own.number] = &own;
    task.kept |= only_descriptor(own.number);
  }
  table.written |= task.kept;
  if (is_unmanaged) task.kept = 0;
  table.kept |= task.kept;
}

void DescriptorTables::give_back(ConfiguredTask& task) {
  tables_[table_of_channel_[task.operation->channel]].kept &= ~std::exchange(task.kept, 0);
}

void DescriptorTables::forget(const CallData& call) {
  for (Table& table : tables_) {
    for (DescriptorSet left = table.written; left != 0; left &= left - 1) {
      const int number = std::countr_zero(left);
      if (table.entries[number]->call != &call) continue;
      table.entries[number] = nullptr;
      table.written &= ~only_descriptor(number);
    }
  }
}

}  // namespace ironsand::machine
