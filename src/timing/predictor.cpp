#include "timing/predictor.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand::timing {
namespace {

/// The Linux driver's default.
constexpr double watchdog_nanoseconds = 2e9;

}  // namespace

Predictor::Predictor(std::shared_ptr<const Image> image, const Machine& machine,
                     const Options& options)
    : is_strict_(options.strict) {
  const ChipTable& chip = chip_table(options.chip, image->design.device.architecture());
  model_ = std::make_shared<const Model>(std::move(image), machine.kernel_traits(), chip);
}

Prediction Predictor::predict(const std::shared_ptr<const machine::CallRecord>& record) {
  auto known = std::ranges::find_if(
      recent_, [&](const auto& call) { return call && call->record == record; });
  if (known == recent_.end()) {
    auto call = std::make_shared<const RecordedCall>(model_, record);
    if (!has_warned_ && may_time_out(*record)) check_watchdog(*call);
    known = recent_.begin() + calls_++ % std::ssize(recent_);
    *known = std::move(call);
  }
  if (CallWatch::is_any_active()) CallWatch::tell_all({model_->image, *known});
  return Prediction(*known);
}

void Predictor::tell_of_deadlock(const std::shared_ptr<const machine::CallRecord>& record,
                                 const Diagnostic& error, const machine::WaitChain& waits) const {
  if (!CallWatch::is_any_active()) return;
  CallWatch::tell_all({.image = model_->image,
                       .record = std::make_shared<const RecordedCall>(model_, record, true),
                       .deadlock = error,
                       .waits = waits});
}

// As if nothing overlapped. Few calls come near, so few are replayed for the watchdog's sake.
bool Predictor::may_time_out(const machine::CallRecord& record) const {
  const ChipTable& chip = model_->chip;
  double cycles = 0;
  for (std::size_t core = 0; core < record.cores.size(); ++core)
    cycles += model_->scripts[core].most_cycles(record.cores[core]);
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
      {{where, "divide the work among several calls, or among more cores"}}};
  if (is_strict_) throw Error(std::move(diagnostic));
  has_warned_ = true;
  diagnostic.severity = Severity::warning;
  report(diagnostic);
}

}  // namespace ironsand::timing
