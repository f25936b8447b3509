#include "debug/origin.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <span>

#include "core/fail.hpp"
#include "debug/walks.hpp"

namespace ironsand::debug {
namespace {

/// Data can go round a ring of channels for as long as a call lasts.
constexpr int max_hops = 4096;

template <class Map>
std::span<const std::size_t> times_in(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::span<const std::size_t>() : found->second;
}

std::span<const std::size_t> times_before(std::span<const std::size_t> times, std::size_t time) {
  return times.first(std::ranges::lower_bound(times, time) - times.begin());
}

std::string element_text(const Origin& origin) {
  if (origin.buffer) return fmt::format("element {} of buffer '{}'", *origin.index, *origin.buffer);
  if (!origin.fifo) return "it";
  if (!origin.object)
    return fmt::format("element {} of an object of '{}'", *origin.index, *origin.fifo);
  return fmt::format("element {} of object {} of '{}'", *origin.index, *origin.object,
                     *origin.fifo);
}

std::string inputs_text(const Origin& origin) {
  std::vector<std::string> held;
  held.reserve(origin.inputs.size());
  for (const auto& [fifo, object] : origin.inputs)
    held.push_back(fmt::format("object {} of '{}'", object, fifo));
  return held.empty() ? "" : fmt::format(", while it held {}", fmt::join(held, " and "));
}

}  // namespace

OriginFinder::OriginFinder(const History& history) : history_(history), events_(history.events()) {
  for (std::size_t time = 0; time < events_.size(); ++time) {
    const auto& what = events_[time].what;
    const std::int64_t load = call_at(time).load;
    if (const auto* sent = std::get_if<Sent>(&what)) {
      sends_[{load, sent->receiver}].push_back(time);
    } else if (const auto* received = std::get_if<Received>(&what)) {
      const ir::BufferId buffer = received->start.buffer;
      (buffer == ir::none ? drains_ : writes_[{load, buffer}]).push_back(time);
    } else if (const auto* written = std::get_if<Written>(&what)) {
      writes_[{load, written->start.buffer}].push_back(time);
    } else if (const auto* acquired = std::get_if<Acquired>(&what)) {
      acquires_[{load, acquired->buffer}].push_back(time);
    }
  }
}

const WatchedCall& OriginFinder::call_at(std::size_t time) const {
  return *history_.find_call(events_[time].call);
}

std::optional<OriginFinder::Arrival> OriginFinder::arrival_at(std::size_t time,
                                                              std::int64_t offset) const {
  const auto& move = std::get<Received>(events_[time].what);
  const auto visit = last_visit(move.descriptor->walk, offset - move.start.offset, move.progress,
                                move.progress + move.bytes);
  if (!visit) return std::nullopt;
  return Arrival{time, move.position + *visit - move.progress};
}

std::optional<OriginFinder::Arrival> OriginFinder::last_drain(std::int64_t address,
                                                              std::size_t before,
                                                              std::int64_t first_call) const {
  for (const std::size_t time : std::views::reverse(times_before(drains_, before))) {
    if (events_[time].call < first_call) break;
    if (const auto arrival = arrival_at(time, address)) return arrival;
  }
  return std::nullopt;
}

bool OriginFinder::cross_stream(Source& source, Arrival arrival) const {
  const WatchedCall& call = call_at(arrival.time);
  const int receiver = std::get<Received>(events_[arrival.time].what).receiver;
  if (const ir::EndId end = call.image->channels[receiver].end; end != ir::none)
    source.path.push_back(call.image->design.ends[end].fifo);
  source.kind = Origin::Kind::unknown;
  source.call = events_[arrival.time].call;
  source.place = {ir::none, 0};

  const auto sends = times_in(sends_, {call.load, receiver});
  const auto after = std::ranges::upper_bound(sends, arrival.position, {}, [&](std::size_t time) {
    return std::get<Sent>(events_[time].what).position;
  });
  if (after == sends.begin()) return false;
  source.time = *(after - 1);
  source.call = events_[source.time].call;
  const auto& sent = std::get<Sent>(events_[source.time].what);
  if (!sent.descriptor) {
    const ChannelImage& sender = call.image->channels[sent.sender];
    const bool is_kernel = sender.kind == PortKind::core;
    source.kind = is_kernel ? Origin::Kind::kernel : Origin::Kind::padding;
    if (is_kernel) source.core = call.image->core_on(sender.channel.tile);
    source.where = source.core != ir::none ? call.image->design.cores[source.core].where
                                           : call.image->tile_of_channel(sent.sender).where;
    return false;
  }
  source.where = sent.descriptor->where;
  const auto offset = offset_at(*sent.descriptor, sent.progress + arrival.position - sent.position);
  if (!offset) {
    source.kind = Origin::Kind::padding;
    return false;
  }
  source.place = {sent.start.buffer, sent.start.offset + *offset};
  return true;
}

std::optional<OriginFinder::Arrival> OriginFinder::search_buffer(Source& source) const {
  const WatchedCall& call = call_at(source.time);
  const Key key{call.load, source.place.buffer};
  const std::int64_t offset = source.place.offset;
  const auto writes = times_before(times_in(writes_, key), source.time);
  const auto acquires = times_before(times_in(acquires_, key), source.time);
  const auto blame = [&](std::size_t time, Origin::Kind kind) {
    const auto& written = std::get<Written>(events_[time].what);
    source.kind = kind;
    source.time = time;
    source.call = events_[time].call;
    source.core = written.core;
    source.kernel = written.kernel;
    source.where = written.where;
  };
  // What was written before its object was acquired belongs to an earlier object.
  const std::size_t since = acquires.empty() ? 0 : acquires.back();
  if (!acquires.empty()) source.object = &std::get<Acquired>(events_[since].what);

  // The last kernel that was given the byte and left it, and the last write anywhere in the buffer.
  std::optional<std::size_t> left_by, nearest;
  for (const std::size_t time : std::views::reverse(writes)) {
    if (time < since) break;
    const auto* written = std::get_if<Written>(&events_[time].what);
    if (written == nullptr) {
      if (const auto arrival = arrival_at(time, offset)) return arrival;
      continue;
    }
    if (!nearest) nearest = time;
    if (offset < written->start.offset || offset >= written->start.offset + written->bytes)
      continue;
    const bool is_kernel = written->kernel != ir::none;
    if (!is_kernel || (offset >= written->changed_from && offset < written->changed_to)) {
      blame(time, is_kernel ? Origin::Kind::kernel : Origin::Kind::store);
      return std::nullopt;
    }
    if (!left_by) left_by = time;
  }

  const ir::Buffer* buffer = buffer_of(source);
  const bool has_seen_all = call.is_watched_from_load && history_.events_dropped() == 0;
  if (left_by) {
    blame(*left_by, Origin::Kind::unwritten);
  } else if (source.object == nullptr && !has_seen_all) {
    source.kind = Origin::Kind::unknown;
  } else if (source.object == nullptr && buffer != nullptr && buffer->initial_value) {
    source.kind = Origin::Kind::initial_value;
    source.where = buffer->where;
  } else if (nearest) {
    blame(*nearest, Origin::Kind::unwritten);
    source.kernel = ir::none;
  } else {
    source.kind = Origin::Kind::unwritten;
    if (source.object != nullptr) {
      source.core = source.object->core;
      source.where = call.image->design.cores[source.core].where;
    }
  }
  return std::nullopt;
}

Source OriginFinder::trace(std::int64_t address) const {
  Source source;
  auto arrival = last_drain(address, events_.size(), 0);
  if (!arrival) {
    if (history_.events_dropped() > 0) source.kind = Origin::Kind::unknown;
    return source;
  }
  source.drained_in = events_[arrival->time].call;
  for (int hop = 0; arrival && hop < max_hops && cross_stream(source, *arrival); ++hop) {
    if (source.place.buffer != ir::none) {
      arrival = search_buffer(source);
      continue;
    }
    // Between two calls the host may have changed the tensor, so the trail stays in this one.
    arrival = last_drain(source.place.offset, source.time, source.call);
    if (!arrival) source.kind = Origin::Kind::argument;
  }
  return source;
}

const ir::Buffer* OriginFinder::buffer_of(const Source& source) const {
  if (source.place.buffer == ir::none) return nullptr;
  const std::vector<ir::Buffer>& buffers = history_.find_call(source.call)->image->design.buffers;
  return source.place.buffer < std::ssize(buffers) ? &buffers[source.place.buffer] : nullptr;
}

std::vector<Origin::Object> OriginFinder::held_inputs(const Source& source) const {
  // Each call begins with an event for every ring, so the search need not leave it.
  std::map<ir::EndId, const Held*> latest;
  for (std::size_t time = source.time; time > 0 && events_[time - 1].call == source.call; --time) {
    const auto* held = std::get_if<Held>(&events_[time - 1].what);
    if (held != nullptr && held->core == source.core) latest.emplace(held->end, held);
  }
  std::vector<Origin::Object> inputs;
  for (const auto& [end, held] : latest) {
    for (std::int64_t object = held->first; object <= held->last; ++object)
      inputs.push_back({call_at(source.time).image->design.fifo_of(end).name(), object});
  }
  return inputs;
}

Origin OriginFinder::describe(const Source& source) const {
  using enum Origin::Kind;
  Origin origin{.kind = source.kind, .where = source.where};
  if (source.call == ir::none) {
    origin.call = history_.call_count() - 1;
    origin.text = source.kind == not_drained
                      ? "no drain wrote it"
                      : "no drain that is still remembered wrote it; raise max_bytes";
    return origin;
  }
  origin.call = source.call;
  const WatchedCall& call = *history_.find_call(source.call);
  const ir::Design& design = call.image->design;
  for (const ir::FifoId fifo : std::views::reverse(source.path))
    origin.path.push_back(design.fifos[fifo].name());

  const auto set_tile = [&](ir::TileId id) {
    origin.tile = {*design.tiles[id].column, *design.tiles[id].row};
  };
  if (const ir::Buffer* buffer = buffer_of(source)) {
    set_tile(buffer->tile);
    origin.index = source.place.offset / size_of(buffer->type.dtype);
    const ir::EndId end = source.object != nullptr ? source.object->end : buffer->end;
    if (end != ir::none) origin.fifo = design.fifo_of(end).name();
    if (end == ir::none) origin.buffer = buffer->name;
    if (source.object != nullptr) origin.object = source.object->object;
  }
  std::string who = source.kind == store ? "the sequence" : "nothing";
  if (source.core != ir::none) {
    const ir::Core& core = design.cores[source.core];
    set_tile(core.tile);
    origin.worker = core.name;
    origin.inputs = held_inputs(source);
    who = design.describe(core);
  }
  if (source.kernel != ir::none) origin.kernel = design.kernels[source.kernel].symbol();

  const std::string element = element_text(origin);
  std::string& text = origin.text;
  if (source.kind == store) {
    text = fmt::format("{} stored {}", who, element);
  } else if (source.kind == kernel) {
    text = origin.kernel ? fmt::format("kernel '{}' of {} wrote {}", *origin.kernel, who, element)
                         : fmt::format("a kernel of {} put it on its stream port", who);
  } else if (source.kind == unwritten && origin.kernel) {
    text = fmt::format("kernel '{}' of {} left {} as it was", *origin.kernel, who, element);
  } else if (source.kind == unwritten) {
    text = fmt::format("{} {} {}", who, origin.worker ? "did not write" : "wrote", element);
    if (source.object != nullptr && source.object->is_before_watch) text += " during the watch";
  } else if (source.kind == initial_value) {
    text = fmt::format("it is the initial value of {}", element);
  } else if (source.kind == padding) {
    text = "a descriptor added it, as padding or as a packet's header";
  } else if (source.kind == argument) {
    text = "no worker changed it: it comes from a tensor of an earlier call";
    for (std::size_t i = call.arguments.size(); i-- > 0;) {
      const WatchedCall::Argument& given = call.arguments[i];
      if (!given.contains(source.place.offset)) continue;
      origin.index = (source.place.offset - given.address) / given.element_bytes;
      text = fmt::format("no worker changed it: it is element {} of argument {}", *origin.index,
                         i + 1);
    }
  } else {
    text = history_.events_dropped() > 0
               ? "the record of its writer has been dropped; raise max_bytes"
               : "it was written before the watch began";
  }
  text += inputs_text(origin);
  if (source.call != source.drained_in) text += ", during an earlier call";
  if (origin.path.size() > 1)
    text += fmt::format("; it went through '{}'", fmt::join(origin.path, "', '"));
  if (const auto& step = call.step) {
    const std::string place = step->where.known() ? step->where.text() : step->layer;
    text += fmt::format("; this is step {} of {}{}", step->index, step->graph,
                        place.empty() ? "" : ", at " + place);
  }
  if (source.where.known()) text = fmt::format("{}: {}", source.where.text(), text);
  return origin;
}

std::int64_t last_call_with(const History& history, const Tensor& tensor, Location where) {
  if (!history.keeps_values())
    reject<StateError>(where, "this watch has max_bytes=0, so it has kept no record of writes");
  const std::int64_t address = host_address(tensor.data());
  std::optional<std::int64_t> given;
  for (std::int64_t number = history.call_count() - 1; number >= 0; --number) {
    const WatchedCall* call = history.find_call(number);
    if (call == nullptr) break;
    for (const WatchedCall::Argument& argument : call->arguments) {
      if (argument.address >= address + tensor.bytes() ||
          address >= argument.address + argument.bytes)
        continue;
      if (argument.is_written) return number;
      if (!given) given = number;
    }
  }
  if (given) return *given;
  reject(where, "no watched call was given this memory; pass the tensor itself, and not a copy");
}

bool has_changed_since(const WatchedCall& call, const Tensor& tensor) {
  return std::ranges::any_of(call.arguments, [&](const WatchedCall::Argument& argument) {
    const std::int64_t start = host_address(tensor.data()) - argument.address;
    return argument.result && start >= 0 && start + tensor.bytes() <= argument.bytes &&
           std::memcmp(tensor.data(), argument.result.data() + start, tensor.bytes()) != 0;
  });
}

}  // namespace ironsand::debug
