#include "timing/predictor.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand::timing {
namespace {

/// The Linux driver's default.
constexpr double watchdog_nanoseconds = 2e9;

/// Names the worker or the channel that has the most to do in the call.
Note busiest_part(const Model& model, const machine::CallRecord& record) {
  const Image& image = *model.image;
  Note note{image.design.sequence_where, "the sequence has the most to do"};
  double most =
      static_cast<double>(record.tasks) * model.chip.task_nanoseconds * model.chip.gigahertz;
  for (int id = 0; id < std::ssize(image.channels); ++id) {
    const double cycles =
        static_cast<double>(record.channel_bytes[id]) / model.chip.stream_bytes_per_cycle;
    if (cycles <= most) continue;
    most = cycles;
    const ir::EndId end = image.channels[id].end;
    note = {end != ir::none ? image.design.fifo_of(end).where : image.tile_of_channel(id).where,
            fmt::format("{} has the most to do, and moves {} bytes", image.describe_channel(id),
                        record.channel_bytes[id])};
  }
  for (std::size_t core = 0; core < record.cores.size(); ++core) {
    const double cycles = model.cores[core].most_cycles(record.cores[core]);
    if (cycles <= most) continue;
    most = cycles;
    const ir::Core& worker = image.design.cores[core];
    note = {worker.where, fmt::format("{} has the most to do", image.design.describe(worker))};
  }
  return note;
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const Image> image, const Machine& machine,
                     const Options& options)
    : is_strict_(options.strict) {
  const ChipTable& chip = chip_table(options.chip, image->design.device.architecture());
  model_ = std::make_shared<const Model>(std::move(image), machine.kernel_traits(), chip);
}

std::shared_ptr<const RecordedCall> Predictor::predict(
    const std::shared_ptr<const machine::CallRecord>& record) {
  auto known = std::ranges::find_if(
      recent_, [&](const auto& call) { return call && call->record == record; });
  if (known == recent_.end()) {
    auto call = std::make_shared<const RecordedCall>(model_, record);
    if (!has_warned_of_time_ && may_time_out(*record)) check_watchdog(*call);
    if (!has_warned_of_queue_ && record->may_overflow_queue) check_queues(*call);
    known = recent_.begin() + calls_++ % std::ssize(recent_);
    *known = std::move(call);
  }
  return *known;
}

std::shared_ptr<const RecordedCall> Predictor::predict_deadlock(
    const std::shared_ptr<const machine::CallRecord>& record) const {
  return std::make_shared<const RecordedCall>(model_, record, true);
}

// As if nothing overlapped. Few calls come near, so few are simulated for the watchdog's sake.
bool Predictor::may_time_out(const machine::CallRecord& record) const {
  const ChipTable& chip = model_->chip;
  double cycles = 0;
  for (std::size_t core = 0; core < record.cores.size(); ++core)
    cycles += model_->cores[core].most_cycles(record.cores[core]);
  // Both ends count each byte, which leaves room for small objects and short runs.
  for (const std::int64_t bytes : record.channel_bytes)
    cycles += static_cast<double>(bytes) / chip.stream_bytes_per_cycle;
  const double task = 2 * chip.task_nanoseconds + chip.ddr_read_cycles / chip.gigahertz;
  return cycles / chip.gigahertz + static_cast<double>(record.tasks) * task > watchdog_nanoseconds;
}

void Predictor::check_watchdog(const RecordedCall& call) {
  const double nanoseconds = call.nanoseconds(Entry::dispatch);
  if (nanoseconds <= watchdog_nanoseconds) return;
  const Location where = model_->image->design.sequence_where;
  Diagnostic diagnostic{
      Kind::timeout,
      where,
      fmt::format(
          "a call is predicted to take {:.3g} s on {}, and the driver ends one after {:g} s",
          nanoseconds / 1e9, model_->chip.name, watchdog_nanoseconds / 1e9),
      {busiest_part(*model_, *call.record),
       {where, "divide the work among several calls, or among more cores"}}};
  warn(std::move(diagnostic));
  has_warned_of_time_ = true;
}

void Predictor::check_queues(const RecordedCall& call) {
  const ChannelOperation* task = call.outcome().simulated.overflowing_task;
  if (task == nullptr) return;
  const Location where = task->task->chain.descriptors.front().where;
  warn({Kind::leftover,
        where,
        fmt::format("{} is predicted to get transfers faster than it finishes them, and a channel "
                    "queues only {}",
                    model_->image->describe_channel(task->channel), task_queue_depth),
        {{where,
          "a device can drop the extra ones and hang; wait for an earlier transfer first, or merge "
          "several into one pattern"}}});
  has_warned_of_queue_ = true;
}

void Predictor::warn(Diagnostic diagnostic) const {
  if (is_strict_) throw Error(std::move(diagnostic));
  diagnostic.severity = Severity::warning;
  report(diagnostic);
}

}  // namespace ironsand::timing
