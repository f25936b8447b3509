#include "machine/check/transfers.hpp"

#include <utility>

#include "compile/advice.hpp"
#include "core/fail.hpp"

namespace ironsand::machine {
namespace {

const std::byte* start_of(const WrittenDescriptor& own) {
  return own.call->tensors[own.fields->host].data() + own.fields->offset;
}

/// Whether a channel would move the same bytes by either, as when a loop sends one matrix again.
bool is_same_transfer(const WrittenDescriptor& old, const WrittenDescriptor& fresh) {
  const EncodedDescriptor &a = *old.fields, &b = *fresh.fields;
  const auto is_plain = [](const EncodedDescriptor& own) {
    return own.host != ir::none && own.next == ir::none && own.iteration.size == 1 &&
           !own.acquire && !own.packet;
  };
  return is_plain(a) && is_plain(b) && start_of(old) == start_of(fresh) && a.length == b.length &&
         a.walk.run == b.walk.run && a.walk.sizes == b.walk.sizes &&
         a.walk.strides == b.walk.strides;
}

}  // namespace

TransferChecks::TransferChecks(TileArray& array, std::function<void()> settle)
    : array_(array),
      image_(array.hardware.image),
      settle_(std::move(settle)),
      sanitizes_(array.hardware.monitor && array.hardware.monitor->sanitizes()) {}

bool TransferChecks::is_new(Kind kind, const Location& where) {
  return seen_.emplace(kind, where.file, where.line).second || array_.hardware.findings.is_strict();
}

std::string TransferChecks::describe_entry(int channel, int number) const {
  const ir::Tile& tile = image_.tile_of_channel(channel);
  return fmt::format("descriptor {} of {} {}", number, name_of(tile.kind), tile.text());
}

void TransferChecks::before_write(const ConfiguredTask& task, CallData& call) {
  const int channel = task.operation->channel;
  DescriptorTables& tables = array_.hardware.descriptors;
  for (const WrittenDescriptor& fresh : task.descriptors(call)) {
    const Location& where = fresh.fields->where;
    if (fresh.number == ir::none) {
      if (!is_new(Kind::descriptor, where)) continue;
      const ir::Tile& tile = image_.tile_of_channel(channel);
      array_.hardware.findings.warn(
          {Kind::descriptor,
           where,
           fmt::format("earlier transfers keep every descriptor of {} {}, so the device's compiler "
                       "has none for this one",
                       name_of(tile.kind), tile.text()),
           {{where, "await or free each transfer inside the loop that makes it"}}});
      continue;
    }
    const WrittenDescriptor* old = tables.entry(channel, fresh.number);
    if (old == nullptr) continue;
    if (tables.is_kept(channel, fresh.number) && !task.operation->task->is_memcpy) {
      if (!is_new(Kind::descriptor, where)) continue;
      array_.hardware.findings.warn(
          {Kind::descriptor,
           where,
           fmt::format("this transfer asks for {}, which is in use",
                       describe_entry(channel, fresh.number)),
           {{old->fields->where,
             "this one has it; await or free it first, or use another number"}}});
    } else if (old->channel != ir::none) {
      check_rewrite(*old, fresh, channel);
    }
  }
}

bool TransferChecks::is_known_to_be_free(const WrittenDescriptor& old, DmaChannel& user) const {
  const std::int64_t confirmed = user.confirmed_tasks();
  if (old.task != confirmed) return old.task < confirmed;
  // An idle channel copies a task's first descriptor at once. IRON's own algorithms rely on that
  // when they free a fill and then write a drain, so that is let pass. Giving two transfers one
  // number is more likely a slip.
  return old.is_read_once && !old.is_unmanaged;
}

void TransferChecks::check_rewrite(const WrittenDescriptor& old, const WrittenDescriptor& fresh,
                                   int channel) {
  DmaChannel& user = array_.channels[old.channel];
  if (!user.will_read(old) && (!sanitizes_ || is_known_to_be_free(old, user))) return;
  if (is_same_transfer(old, fresh)) return;
  if (user.will_read(old)) settle_();
  const bool is_certain = user.will_read(old);
  if (!is_certain && (!sanitizes_ || is_known_to_be_free(old, user))) return;

  const Location& where = fresh.fields->where;
  if (!is_new(Kind::race, old.fields->where)) return;
  std::string cure = "give the two different numbers";
  if (const ir::ConfigureTask* earlier = image_.first_task_of(old.channel); old.call != nullptr) {
    const std::string wait = earlier != nullptr ? how_to_wait_for(*earlier) : "wait for it";
    cure = old.is_unmanaged ? fmt::format("{}; or {} before this", cure, wait)
                            : fmt::format(
                                  "freeing a transfer does not wait for it; free it only after its "
                                  "results have arrived, or {}",
                                  wait);
  }
  array_.hardware.findings.warn(
      {Kind::race,
       where,
       fmt::format("this transfer rewrites {}, which {} {}", describe_entry(channel, old.number),
                   image_.describe_channel(old.channel),
                   is_certain ? "has still to run" : "may still be using"),
       {{old.fields->where, "a device would then move the wrong data for this earlier transfer"},
        {old.fields->where, std::move(cure)}}});
}

void TransferChecks::before_start(const ConfiguredTask& task, CallData& call, Location where) {
  const int channel = task.operation->channel;
  for (const WrittenDescriptor& own : task.descriptors(call)) {
    if (own.number == ir::none) continue;
    const WrittenDescriptor* now = array_.hardware.descriptors.entry(channel, own.number);
    if (now == &own || is_same_transfer(own, *now) || !is_new(Kind::race, where)) continue;
    array_.hardware.findings.warn(
        {Kind::race,
         where,
         fmt::format("this starts a transfer whose {} has been rewritten since",
                     describe_entry(channel, own.number)),
         {{now->fields->where, "a device would run this transfer in its place"},
          {where,
           "awaiting or freeing a transfer gives its descriptor away; configure it again"}}});
  }
}

void TransferChecks::before_push(DmaChannel& channel, Location where) {
  if (sanitizes_) {
    const std::int64_t given = channel.given_tasks();
    may_overflow_queue |= given - channel.confirmed_tasks() >= most_tasks;
  }
  // Past a full queue, the finding has been made.
  if (std::ssize(channel.tasks()) != most_tasks) return;
  settle_();
  if (std::ssize(channel.tasks()) < most_tasks || !is_new(Kind::deadlock, where)) return;
  array_.hardware.findings.warn(
      {Kind::deadlock,
       where,
       fmt::format("{} is blocked with {} more transfers in its queue, which is all that it holds, "
                   "so a device drops this one and hangs",
                   image_.describe_channel(channel.id), task_queue_depth),
       {{where, fmt::format("first queue the {} that lets them finish, or wait for an earlier "
                            "transfer, or merge several into one pattern",
                            channel.image.sends() ? "drain" : "fill")}}});
}

void TransferChecks::end_call() {
  for (DmaChannel& channel : array_.channels) {
    const bool is_drain = image_.tile_of_channel(channel.id).kind == TileKind::shim &&
                          !channel.image.sends() && channel.last_queued.known();
    if (is_drain && channel.confirmed_tasks() < channel.given_tasks()) {
      const ir::ConfigureTask* task = image_.first_task_of(channel.id);
      array_.hardware.findings.warn(
          {Kind::leftover,
           channel.last_queued,
           fmt::format("the call ends without waiting for {}", image_.describe_channel(channel.id)),
           {{channel.last_queued,
             fmt::format("on a device the host can read the tensor before it is written; {}",
                         task != nullptr ? how_to_wait_for(*task) : "wait for its token")}}});
    }
    channel.confirm_finished_tasks();
  }
}

}  // namespace ironsand::machine
