#include "debug/recorder.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

namespace ironsand::debug {
namespace {

/// Nothing tells the recorder that a design has gone, so it forgets them all now and then.
constexpr std::size_t max_remembered_loads = 4096;
/// So many of the latest calls keep their results, for `explain` to compare with.
constexpr int calls_with_results = 4;

bool walks_alike(const EncodedDescriptor& a, const EncodedDescriptor& b) {
  return a.walk.run == b.walk.run && a.walk.levels == b.walk.levels &&
         a.walk.sizes == b.walk.sizes && a.walk.strides == b.walk.strides && a.host == b.host &&
         a.where.line == b.where.line && a.where.file == b.where.file && a.padded_levels.empty() &&
         b.padded_levels.empty();
}

std::size_t hashed_onto(std::size_t hash, const void* data, std::size_t bytes) {
  return hash * 31 + std::hash<std::string_view>()({static_cast<const char*>(data), bytes});
}

}  // namespace

void Recorder::listen_to(const ObservedCall& call) {
  call_ = &call;
  array_ = nullptr;
  call.listeners.push_back(this);
}

void Recorder::begin_call(machine::TileArray& array) {
  array_ = &array;
  if (loads_.size() >= max_remembered_loads) loads_.clear();
  const auto [entry, is_new] = loads_.try_emplace(&array);
  if (is_new && on_new_array) on_new_array(array);
  load_ = &entry->second;
  if (is_new || call_->is_fresh) *load_ = {++load_count_, call_->is_fresh};
  load_->fifos.resize(design().fifos.size());
  load_->channels.resize(array.channels.size());
  load_->passed.resize(array.cores.size());
  for (const machine::DmaChannel& channel : array.channels) {
    Channel& own = load_->channels[channel.id];
    own.received = own.sent - array.stream_of(channel).held_for(channel);
    own.last_drain = ir::none;
  }
  last_event_ = ir::none;

  WatchedCall watched{call_->image, call_->executable, load_->serial, load_->is_watched_from_start};
  for (const Tensor& tensor : call_->tensors) {
    watched.arguments.push_back(
        {host_address(tensor.data()), tensor.bytes(), size_of(tensor.dtype())});
  }
  if (call_->graph != nullptr) watched.step = call_->graph->step();
  history_.add_call(std::move(watched));
  watched_ = history_.find_call(history_.call_count() - 1);

  number_objects(call_->is_fresh);
  for (int core = 0; core < std::ssize(array.cores); ++core) {
    for (const machine::Core::RingState& ring : array.cores[core].rings()) {
      if (!design().ends[ring.end].is_producer) {
        note_held(core, ring);
      } else if (is_new) {
        note_acquired(core, ring, ring.held, true);
      }
    }
  }
}

void Recorder::number_objects(bool is_fresh) {
  std::vector<std::int64_t> made(load_->fifos.size());
  for (const machine::Core& core : array_->cores) {
    for (const machine::Core::RingState& ring : core.rings()) {
      const ir::FifoEnd& end = design().ends[ring.end];
      if (!end.is_producer || ring.addresses.empty()) continue;
      load_->fifos[end.fifo].has_worker = true;
      made[end.fifo] = ring.released;
    }
  }
  for (const machine::DmaChannel& channel : array_->channels) {
    if (!channel.image.sends() || channel.image.end == ir::none) continue;
    const ir::FifoId id = design().ends[channel.image.end].fifo;
    if (load_->fifos[id].has_worker) continue;
    const std::int64_t bytes = design().fifos[id].type.bytes();
    made[id] = channel.bytes_moved / bytes;
    load_->fifos[id].filled = channel.bytes_moved % bytes;
  }
  for (ir::FifoId id = 0; id < std::ssize(load_->fifos); ++id) {
    const ir::Fifo& declared = design().fifos[id];
    Fifo& fifo = load_->fifos[id];
    if (fifo.log == nullptr) fifo.log = &history_.log_of(declared);
    fifo.log->last_call = history_.call_count() - 1;
    fifo.bytes = declared.type.bytes();
    if (is_fresh && fifo.has_worker) {
      for (const Tensor& value : declared.options.initial_values)
        release_into(fifo, {value.data(), value.data() + value.bytes()});
    }
    fifo.first = fifo.log->count - made[id];
  }
}

void Recorder::end_call() {
  // A graph keeps its steps' operands instead.
  if (array_ == nullptr || !history_.keeps_values() || call_->graph != nullptr) return;
  if (WatchedCall* old = history_.find_call(history_.call_count() - 1 - calls_with_results)) {
    for (WatchedCall::Argument& argument : old->arguments) argument.result = {};
  }
  std::int64_t room = history_.max_bytes() / calls_with_results;
  std::size_t& hash = watched_->input_hash;
  hash = hashed_onto(0, call_->numbers.data(), call_->numbers.size_bytes());
  for (std::size_t i = 0; i < watched_->arguments.size(); ++i) {
    WatchedCall::Argument& argument = watched_->arguments[i];
    const Tensor& tensor = call_->tensors[i];
    if (!tensor) continue;
    if (argument.is_read) hash = hashed_onto(hash, tensor.data(), tensor.bytes());
    if (!argument.is_written || tensor.bytes() > room) continue;
    room -= tensor.bytes();
    argument.result = tensor.clone();
  }
}

Place Recorder::place_of(const std::byte* address) const {
  const ir::BufferId buffer = array_->hardware.buffer_at(address);
  return {buffer, address - array_->hardware.address_of(buffer)};
}

void Recorder::before_write(int core, const Location& where, const std::byte* address,
                            std::int64_t bytes) {
  if (!history_.keeps_values()) return;
  const Place start = place_of(address);
  Event* event = history_.find_event(last_event_);
  auto* last = event != nullptr ? std::get_if<Written>(&event->what) : nullptr;
  if (last != nullptr && last->core == core && last->kernel == ir::none &&
      last->start.buffer == start.buffer && last->start.offset + last->bytes == start.offset &&
      last->where.line == where.line && last->where.file == where.file) {
    last->bytes += bytes;
    return;
  }
  add(Written{core, ir::none, start, bytes, 0, 0, where});
}

void Recorder::before_kernel(int core, const Instruction& call, const Scalar* arguments) {
  if (!history_.keeps_values()) return;
  const machine::Core& caller = array_->cores[core];
  const LinkedKernel& linked = caller.kernels()[caller.code().calls[call.imm].kernel];
  const ir::KernelId kernel = call.source->as<ir::Call>()->kernel;
  const std::vector<Type>& parameters = design().kernels[kernel].parameters();
  // The copies keep their memory from call to call.
  std::vector<Passed>& passed = load_->passed[core];
  passed.resize(std::max(passed.size(), parameters.size()));
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Access access = linked.access.empty() ? Access::update : linked.access[i];
    if (parameters[i].is_scalar() || access == Access::read || access == Access::none) continue;
    const std::byte* address = arguments[i].pointer;
    if (!array_->hardware.owns(address)) continue;
    const Place start = place_of(address);
    const std::int64_t bytes = parameters[i].bytes();
    passed[i].event = add(Written{core, kernel, start, bytes, start.offset, start.offset + bytes,
                                  call.source->where});
    passed[i].address = address;
    passed[i].element_bytes = size_of(parameters[i].dtype);
    passed[i].before.assign(address, address + bytes);
  }
}

void Recorder::after_kernel(int core, const Instruction& /*call*/) {
  for (Passed& passed : load_->passed[core]) {
    const std::byte* now = std::exchange(passed.address, nullptr);
    Event* event = now != nullptr ? history_.find_event(passed.event) : nullptr;
    if (event == nullptr) continue;
    auto& written = std::get<Written>(event->what);
    const std::int64_t step = passed.element_bytes;
    const auto is_same = [&](std::int64_t at, std::int64_t bytes) {
      return std::memcmp(now + at, passed.before.data() + at, bytes) == 0;
    };
    std::int64_t from = 0;
    std::int64_t to = is_same(0, written.bytes) ? 0 : written.bytes;
    while (from < to && is_same(from, step)) from += step;
    while (from < to && is_same(to - step, step)) to -= step;
    written.changed_from = written.start.offset + from;
    written.changed_to = written.start.offset + to;
  }
}

std::int64_t Recorder::object_number(const machine::Core::RingState& ring, int place) const {
  const ir::FifoEnd& end = design().ends[ring.end];
  const Fifo& fifo = load_->fifos[end.fifo];
  const std::int64_t own = ring.released + place;
  if (end.is_producer) return fifo.first + own;
  // A consumer may have objects of another size, and gets a worker's once for each repeat.
  const FifoOptions& options = design().fifos[end.fifo].options;
  const std::int64_t sent =
      options.consumer_type ? own * options.consumer_type->bytes() / fifo.bytes : own;
  if (!fifo.has_worker) return fifo.first + sent;
  return fifo.first + sent / options.repeat_count.value_or(1) - std::ssize(options.initial_values);
}

void Recorder::note_acquired(int core, const machine::Core::RingState& ring, int count,
                             bool is_before_watch) {
  const std::vector<ir::BufferId>& buffers = ring.ring->buffers;
  if (!history_.keeps_values() || buffers.empty()) return;
  for (int place = std::max(ring.held - count, 0); place < ring.held; ++place) {
    add(Acquired{core, ring.end, buffers[(ring.oldest + place) % std::ssize(buffers)],
                 object_number(ring, place), is_before_watch});
  }
}

void Recorder::note_held(int core, const machine::Core::RingState& ring) {
  if (!history_.keeps_values()) return;
  const std::int64_t first = object_number(ring, 0);
  add(Held{core, ring.end, first, ring.held > 0 ? object_number(ring, ring.held - 1) : first - 1});
}

void Recorder::after_acquire(int core, int ring, int count) {
  const machine::Core::RingState& state = array_->cores[core].rings()[ring];
  design().ends[state.end].is_producer ? note_acquired(core, state, count, false)
                                       : note_held(core, state);
}

void Recorder::after_release(int core, int ring, int count) {
  const machine::Core::RingState& state = array_->cores[core].rings()[ring];
  const ir::FifoEnd& end = design().ends[state.end];
  if (!end.is_producer) return note_held(core, state);
  Fifo& fifo = load_->fifos[end.fifo];
  const std::int64_t depth = std::ssize(state.addresses);
  for (int back = count; back > 0 && depth > 0; --back) {
    const std::byte* data = state.addresses[((state.oldest - back) % depth + depth) % depth];
    release_into(fifo, wants_objects(fifo) ? Bytes(data, data + fifo.bytes) : Bytes());
  }
}

void Recorder::release_into(Fifo& fifo, Bytes object) {
  if (on_object) on_object(*fifo.log, fifo.log->count, object);
  history_.add_object(*fifo.log, std::move(object));
}

void Recorder::cut_objects(const machine::DmaChannel& from, std::int64_t bytes,
                           const std::function<void(std::byte*, std::int64_t)>& read) {
  if (from.image.end == ir::none) return;
  Fifo& fifo = load_->fifos[design().ends[from.image.end].fifo];
  if (fifo.has_worker) return;
  while (bytes > 0) {
    const std::int64_t part = std::min(bytes, fifo.bytes - fifo.filled);
    if (wants_objects(fifo)) {
      fifo.partial.resize(fifo.bytes);
      read(fifo.partial.data() + fifo.filled, part);
    }
    bytes -= part;
    fifo.filled = (fifo.filled + part) % fifo.bytes;
    if (fifo.filled == 0) release_into(fifo, std::exchange(fifo.partial, {}));
  }
}

Move Recorder::move_of(const machine::DmaChannel& channel, std::int64_t bytes) {
  const EncodedDescriptor& fields = channel.descriptor();
  // A task's descriptors go when its call ends, so events share a copy.
  auto& copy = load_->channels[channel.id].descriptor;
  if (!copy || !walks_alike(*copy, fields)) copy = std::make_shared<EncodedDescriptor>(fields);
  Place start{fields.buffer, channel.first_byte()};
  if (const Tensor* tensor = channel.tensor()) {
    start = {ir::none, host_address(tensor->data()) + channel.first_byte()};
    if (fields.host < std::ssize(watched_->arguments)) {
      WatchedCall::Argument& argument = watched_->arguments[fields.host];
      (channel.image.sends() ? argument.is_read : argument.is_written) = true;
    }
  }
  return {channel.id, 0, fields.length - channel.remaining(), bytes, start, copy};
}

void Recorder::note_sent(int sender, const Route& route, Move move) {
  for (const int receiver : route.receivers) {
    move.receiver = receiver;
    move.position = load_->channels[receiver].sent;
    load_->channels[receiver].sent += move.bytes;
    add(Sent{move, sender});
  }
}

void Recorder::before_send(machine::DmaChannel& from, const Route& route, std::int64_t bytes) {
  if (history_.keeps_values()) note_sent(from.id, route, move_of(from, bytes));
  machine::Cursor cursor = from.cursor();
  cut_objects(from, bytes, [&](std::byte* to, std::int64_t part) { cursor.gather(to, part); });
}

void Recorder::after_word(const machine::DmaChannel& from, const Route& route, std::uint32_t word) {
  if (history_.keeps_values())
    note_sent(from.id, route, {0, 0, 0, sizeof word, {ir::none, 0}, nullptr});
  if (from.image.kind != PortKind::core) return;
  const auto* next = reinterpret_cast<const std::byte*>(&word);
  cut_objects(from, sizeof word, [&](std::byte* to, std::int64_t part) {
    std::memcpy(to, std::exchange(next, next + part), part);
  });
}

void Recorder::after_receive(const machine::DmaChannel& to, std::int64_t bytes) {
  if (!history_.keeps_values()) return;
  Channel& own = load_->channels[to.id];
  Move move = move_of(to, bytes);
  move.position = std::exchange(own.received, own.received + bytes);
  const bool is_drain = move.start.buffer == ir::none;
  // Every search begins among the drains, so each run of a descriptor is kept as one.
  if (Event* last = is_drain && move.progress > 0 ? history_.find_event(own.last_drain) : nullptr) {
    std::get<Received>(last->what).bytes += bytes;
    return;
  }
  const std::int64_t event = add(Received{std::move(move)});
  own.last_drain = is_drain ? event : ir::none;
}

void read_buffer(const machine::TileArray& array, Place start, std::span<std::byte> to) {
  const std::byte* begin = array.hardware.address_of(start.buffer) + start.offset;
  const std::byte* end = begin + to.size();
  std::copy(begin, end, to.begin());
  for (const machine::AliasSlot& slot : array.alias_slots) {
    const std::byte* from = std::max<const std::byte*>(begin, slot.own);
    const std::byte* until = std::min<const std::byte*>(end, slot.own + slot.bytes);
    if (slot.is_aliased() && from < until)
      std::copy_n(slot.contents() + (from - slot.own), until - from, to.begin() + (from - begin));
  }
}

std::map<std::string, Tensor, std::less<>> read_buffers(const machine::TileArray& array) {
  const Image& image = array.hardware.image;
  std::map<std::string, Tensor, std::less<>> buffers;
  for (ir::BufferId id = 0; id < std::ssize(image.design.buffers); ++id) {
    const ir::Buffer& buffer = image.design.buffers[id];
    const auto is_this = [&](const auto& spare) { return spare.second == id; };
    if (buffer.end != ir::none || std::ranges::any_of(image.spare_memory, is_this)) continue;
    const Tensor& copy = buffers[buffer.name] = Tensor::zeros(buffer.type);
    read_buffer(array, {id, 0}, {copy.data(), static_cast<std::size_t>(copy.bytes())});
  }
  return buffers;
}

}  // namespace ironsand::debug
