#include "ironsand/design/transfer.hpp"

#include "core/fail.hpp"
#include "design/tracer/chain.hpp"

namespace ironsand {
namespace {

ir::TaskTarget target_of(Trace& trace, const TaskTarget& target) {
  if (const auto* name = std::get_if<std::string>(&target)) return {.name = *name};
  return {.channel = trace.builder().channel_of(std::get<Channel>(target))};
}

Task trace_transfer(Trace& trace, ir::TaskTarget target, const Array& host,
                    const TransferOptions& options, Location where) {
  if (options.group && !options.managed) {
    reject(where, "a transfer that is not managed cannot be in a task group");
  }
  const TransferPattern pattern =
      options.pattern.value_or(AccessPattern::run(0, host.type().elements()));
  const Descriptor descriptor{.memory = host,
                              .pattern = pattern,
                              .packet = options.packet,
                              .burst_bytes = options.burst_bytes,
                              .offset_parameter = options.offset_parameter};
  const Task task = trace_task(trace, std::move(target), {descriptor},
                               {.runs = runs_of(pattern), .issue_token = options.wait}, where);
  start_task(task, where);
  if (options.managed) trace.add_to_group(options.group, task, options.wait, where);
  return task;
}

Task transfer(const FifoEnd& end, const Array& host, const TransferOptions& options,
              Location where) {
  Trace& trace = Trace::in_sequence("a fill or drain", where);
  const auto owner = end.tile();
  if (!owner || owner->kind() != TileKind::shim) {
    const Tile shim = end.options().tile.value_or(Tile::any(TileKind::shim, where));
    if (shim.kind() != TileKind::shim) reject(where, "the sequence's end of a fifo is a shim tile");
    end.attach(shim, where);
  }
  return trace_transfer(trace, {.end = trace.builder().id_of(end)}, host, options, where);
}

}  // namespace

TransferPattern::TransferPattern(const AccessPattern& pattern) : offset(pattern.offset) {
  for (const Dim& dim : pattern.dims) dims.push_back({dim.size, dim.stride});
}

Task FifoEnd::fill(const Array& source, const TransferOptions& options, Location where) const {
  if (!is_producer()) reject(where, "only the producer of '{}' can be filled", fifo().name());
  return transfer(*this, source, options, where);
}

Task FifoEnd::drain(const Array& target, const TransferOptions& options, Location where) const {
  if (is_producer()) reject(where, "only a consumer of '{}' can be drained", fifo().name());
  return transfer(*this, target, options, where);
}

Task configure_task(const TaskTarget& target, const std::vector<Descriptor>& chain,
                    const ChainOptions& options, Location where) {
  Trace& trace = Trace::in_sequence("configuring a task", where);
  return trace_task(trace, target_of(trace, target), chain, options, where);
}

Task queue_transfer(const TaskTarget& target, const Array& host, const TransferOptions& options,
                    Location where) {
  Trace& trace = Trace::in_sequence("a fill or drain", where);
  return trace_transfer(trace, target_of(trace, target), host, options, where);
}

void start_task(const Task& task, Location where) {
  Trace& trace = Trace::in_sequence("starting a task", where);
  trace.emit({ir::StartTask{trace.id_of(task.handle(), where)}, where});
}

void await_token(const TaskTarget& target, Location where) {
  Trace& trace = Trace::in_sequence("waiting for a channel", where);
  trace.emit({ir::AwaitToken{target_of(trace, target)}, where});
}

void Task::await(Location where) const {
  Trace& trace = Trace::in_sequence("awaiting a task", where);
  trace.emit({ir::AwaitTask{trace.id_of(handle_, where)}, where});
}

void Task::free(Location where) const {
  Trace& trace = Trace::in_sequence("freeing a task", where);
  trace.emit({ir::FreeTask{trace.id_of(handle_, where)}, where});
}

}  // namespace ironsand
