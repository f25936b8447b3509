#include "machine/check/leftovers.hpp"

#include <algorithm>
#include <optional>

#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

std::optional<Diagnostic> check_fill(const Image& image, const MachineState& state, int id) {
  const ChannelState& fill = state.channels[id];
  std::string left;
  if (!fill.tasks.empty()) {
    const std::int64_t bytes = fill.tasks.front().chain.bytes();
    left = fmt::format("{} of its {} bytes are not sent", bytes - fill.task_progress, bytes);
  }
  for (const int receiver : image.streams[image.channels[id].stream].receivers) {
    const std::int64_t unread = left.empty() ? unacquired_elements(image, state, receiver) : 0;
    if (unread > 0)
      left = fmt::format("the worker has not acquired {}", counted(unread, "element"));
  }
  if (left.empty()) return std::nullopt;
  const Location where = fill.tasks.empty() ? fill.last_queued : fill.tasks.front().where();
  return Diagnostic{
      Kind::leftover,
      where,
      fmt::format("the call ends with input of {} unread: {}", image.describe_channel(id), left),
      {{where, "the next call will get it first; send only what the workers consume"}}};
}

/// Whether the fifo's objects come from the host, directly or through links.
bool comes_from_host(const ir::Design& design, ir::EndId consumer) {
  const ir::EndId producer = design.fifo_of(consumer).producer();
  const int link = design.ends[producer].link;
  if (link == ir::none) return design.tile_of(producer).kind == TileKind::shim;
  return std::ranges::any_of(design.links[link].sources,
                             [&](ir::EndId source) { return comes_from_host(design, source); });
}

std::optional<Diagnostic> check_held(const Image& image, const MachineState& state, int core,
                                     int ring) {
  const ir::Design& design = image.design;
  const Bytecode& code = image.cores[core];
  const ir::EndId end = code.rings[ring];
  const CoreState::Ring& own = state.cores[core].rings[ring];
  // A worker that has never released an object is keeping it on purpose, as it does weights.
  if (design.ends[end].is_producer || own.held < 1 || own.released == 0) return std::nullopt;
  const auto acquires_it = [&](const Instruction& in) {
    return in.code == Opcode::acquire && in.c == ring;
  };
  const Instruction& next = code.instructions[state.cores[core].instruction];
  // Between workers, an object may be held as state. One that is part of a window is not.
  if (next.code == Opcode::halt || (!comes_from_host(design, end) && !acquires_it(next)))
    return std::nullopt;
  const auto first = std::ranges::find_if(code.instructions, acquires_it);
  const Location where = (acquires_it(next) ? next : *first).source->where;
  return Diagnostic{
      Kind::leftover,
      where,
      fmt::format("the call ends while {} still holds {} of '{}'",
                  design.describe(design.cores[core]), counted(own.held, "object"),
                  design.fifo_of(end).name()),
      {{where, "the next call will start from this input; release it after its last use"}}};
}

}  // namespace

std::vector<Diagnostic> find_unread_input(const Image& image, const MachineState& state) {
  std::vector<Diagnostic> findings;
  const auto keep = [&](std::optional<Diagnostic> finding) {
    if (finding) findings.push_back(std::move(*finding));
  };
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    if (image.tile_of_channel(id).kind == TileKind::shim && image.channels[id].sends() &&
        state.channels[id].last_queued.known())
      keep(check_fill(image, state, id));
  }
  // Too much input also leaves workers holding some, which is the same fault.
  if (!findings.empty()) return findings;
  for (int core = 0; core < std::ssize(image.cores); ++core) {
    for (int ring = 0; ring < std::ssize(image.cores[core].rings); ++ring)
      keep(check_held(image, state, core, ring));
  }
  return findings;
}

}  // namespace ironsand::machine
