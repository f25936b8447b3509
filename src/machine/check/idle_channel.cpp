#include "machine/check/idle_channel.hpp"

#include <optional>

#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

bool is_fill(const Image& image, int channel) {
  return image.channels[channel].end != ir::none && image.channels[channel].sends() &&
         image.tile_of_channel(channel).kind == TileKind::shim;
}

std::int64_t elements_moved(const Image& image, const MachineState& state, int channel) {
  const Type& type = image.design.fifo_of(image.channels[channel].end).type;
  return state.channels[channel].bytes_moved / size_of(type.dtype);
}

/// The elements of an object where a fill's data arrives.
std::int64_t object_elements(const Image& image, int fill) {
  const ir::Fifo& fifo = image.design.fifo_of(image.channels[fill].end);
  return image.design.type_of(fifo.ends.back()).elements();
}

std::optional<RootCause> partial_object(const Image& image, const MachineState& state, int fill) {
  const std::int64_t elements = elements_moved(image, state, fill);
  const std::int64_t object = object_elements(image, fill);
  if (!state.channels[fill].is_idle() || elements % object == 0) return std::nullopt;
  const Location where = state.channels[fill].last_queued;
  return RootCause{
      where,
      fmt::format("{} ends in the middle of an object", image.describe_channel(fill)),
      {{where, fmt::format("it sent {}, which is {} and {} of the {} in the next",
                           counted(elements, "element"), counted(elements / object, "object"),
                           elements % object, object)},
       {where, fmt::format("send a multiple of {}", object)}}};
}

/// A worker stops at the first of its inputs that is empty, which need not be the one at fault. So
/// the other fills that feed the same workers are looked at too.
RootCause fill_has_run_out(const Image& image, const MachineState& state, int fill) {
  if (auto cause = partial_object(image, state, fill)) return std::move(*cause);
  const auto island_of = [&](int id) { return image.streams[image.channels[id].stream].island; };
  const Location where = state.channels[fill].last_queued;
  const std::int64_t elements = elements_moved(image, state, fill);
  RootCause cause{where, fmt::format("'{}' has run out after {} ({})",
                                     image.design.fifo_of(image.channels[fill].end).name(),
                                     counted(elements / object_elements(image, fill), "object"),
                                     counted(elements, "element"))};
  for (int other = 0; other < std::ssize(image.channels); ++other) {
    if (other == fill || !is_fill(image, other) || island_of(other) != island_of(fill)) continue;
    if (auto partial = partial_object(image, state, other)) return std::move(*partial);
    bool has_surplus = !state.channels[other].is_idle();
    for (const int receiver : image.streams[image.channels[other].stream].receivers)
      has_surplus |= unacquired_elements(image, state, receiver) > 0;
    if (has_surplus && cause.advice.empty()) {
      cause.advice.push_back(
          {state.channels[other].last_queued,
           fmt::format("{} still has input waiting, so a worker's loop may take too few of its "
                       "objects for each of the other's",
                       image.describe_channel(other))});
    }
  }
  cause.advice.push_back({where, "fill it with more before the sequence waits, or wait for less"});
  return cause;
}

RootCause never_queued(const Image& image, int channel) {
  const ir::Fifo& fifo = image.design.fifo_of(image.channels[channel].end);
  const std::string_view verb = image.channels[channel].sends() ? "fill" : "drain";
  if (const ir::ConfigureTask* task = image.first_task_of(channel)) {
    const Location where = task->chain.descriptors.front().where;
    return {where,
            fmt::format("the sequence waits before it reaches the {} of '{}'", verb, fifo.name()),
            {{where, fmt::format("queue this {} before the wait", verb)}}};
  }
  return {fifo.where,
          fmt::format("nothing {}s '{}'", verb, fifo.name()),
          {{image.design.sequence_where,
            fmt::format("add a {} of '{}' to the sequence", verb, fifo.name())}}};
}

}  // namespace

Location line_of_channel(const Image& image, const MachineState& state, int channel) {
  if (const ir::EndId end = image.channels[channel].end; end != ir::none)
    return image.design.fifo_of(end).where;
  const EncodedChain* chain = state.oldest_chain(image, channel);
  return chain == nullptr ? image.tile_of_channel(channel).where : chain->descriptors.front().where;
}

RootCause explain_idle_channel(const Image& image, const MachineState& state, int channel) {
  const Location last_queued = state.channels[channel].last_queued;
  const ir::EndId end = image.channels[channel].end;
  if (image.channels[channel].kind == PortKind::control) {
    return {image.tile_of_channel(channel).where,
            fmt::format("{} {}", image.describe_channel(channel),
                        image.channels[channel].sends()
                            ? "has answered every read that it was sent"
                            : "takes no more packets until its last answer has left")};
  }
  if (end == ir::none) {
    return {last_queued.known() ? last_queued : line_of_channel(image, state, channel),
            fmt::format("{} has no descriptor left to run", image.describe_channel(channel))};
  }
  const ir::Fifo& fifo = image.design.fifo_of(end);
  if (image.tile_of_channel(channel).kind != TileKind::shim) {
    return {fifo.where,
            fmt::format("{} has gone round its {} times and stopped",
                        image.describe_channel(channel), fifo.iteration_count.value_or(1)),
            {{fifo.where, "raise the iteration count"}}};
  }
  if (!last_queued.known()) return never_queued(image, channel);
  if (image.channels[channel].sends()) return fill_has_run_out(image, state, channel);
  return {last_queued,
          fmt::format("the drains of '{}' have taken their {}, and more is waiting", fifo.name(),
                      counted(elements_moved(image, state, channel), "element")),
          {{last_queued, "drain the rest before this wait"}}};
}

}  // namespace ironsand::machine
