#include "machine/check/leftovers.hpp"

#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

/// The channel's tasks that the sequence cannot know to have finished.
std::int64_t unconfirmed_tasks(TileArray& array, DmaChannel& channel) {
  const Agent& sequencer = array.hardware.monitor->sequencer();
  std::deque<Time>& finished = channel.finish_times;
  while (!finished.empty() && sequencer.has_seen(*channel.agent, finished.front()))
    finished.pop_front();
  return std::ssize(finished) + std::ssize(channel.tasks);
}

/// Elements that have arrived at a worker's end of a fifo, and that it has not acquired.
std::int64_t unread_elements(const TileArray& array, const DmaChannel& receiver) {
  const ir::EndId end = receiver.image.end;
  const ir::Design& design = array.hardware.image.design;
  for (const Core& core : array.cores) {
    for (const Core::RingState& ring : core.rings()) {
      if (ring.end != end || ring.take == nullptr) continue;
      const Type& type = design.type_of(end);
      return receiver.bytes_moved / size_of(type.dtype) -
             (ring.released + ring.held) * type.elements();
    }
  }
  return 0;
}

void check_unread_input(TileArray& array, DmaChannel& fill) {
  const Image& image = array.hardware.image;
  std::string state;
  if (!fill.tasks.empty()) {
    state =
        fmt::format("{} of its {} bytes are not sent",
                    fill.tasks.front().bytes() - fill.task_progress(), fill.tasks.front().bytes());
  }
  for (const int id : image.streams[fill.image.stream].receivers) {
    const std::int64_t unread = state.empty() ? unread_elements(array, array.channels[id]) : 0;
    if (unread > 0)
      state = fmt::format("the worker has not acquired {}", counted(unread, "element"));
  }
  if (state.empty()) return;
  const Location where = fill.tasks.empty() ? fill.last_queued : fill.tasks.front().where();
  array.hardware.findings.warn(
      {Kind::leftover,
       where,
       fmt::format("the call ends with input of {} unread: {}", image.describe_channel(fill.id),
                   state),
       {{where, "the next call will get it first; send only what the workers consume"}}});
}

}  // namespace

void check_queue_depth(TileArray& array, DmaChannel& channel) {
  const std::int64_t queued = unconfirmed_tasks(array, channel);
  if (queued != task_queue_depth + 1) return;
  array.hardware.findings.warn(
      {Kind::leftover,
       channel.last_queued,
       fmt::format("{} may have {} transfers queued at once, and a channel holds {}",
                   array.hardware.image.describe_channel(channel.id), queued, task_queue_depth),
       {{channel.last_queued,
         "a device can drop the extra one and hang; wait for an earlier transfer first, "
         "or merge several into one pattern"}}});
}

void check_leftovers(TileArray& array) {
  const Image& image = array.hardware.image;
  for (DmaChannel& channel : array.channels) {
    if (image.design.tiles[channel.image.channel.tile].kind != TileKind::shim ||
        !channel.last_queued.known())
      continue;
    if (channel.image.channel.direction == Direction::send) {
      check_unread_input(array, channel);
    } else if (unconfirmed_tasks(array, channel) > 0) {
      array.hardware.findings.warn(
          {Kind::leftover,
           channel.last_queued,
           fmt::format("the call ends without waiting for {}", image.describe_channel(channel.id)),
           {{channel.last_queued,
             "on a device the host can read the tensor before it is written; drain with "
             "wait=True"}}});
    }
    // Calls follow one another at the host's pace, by which time these have ended.
    channel.finish_times.clear();
  }
}

}  // namespace ironsand::machine
