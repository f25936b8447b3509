#include "timing/finished_call.hpp"

#include <algorithm>

#include "timing/recorded_call.hpp"

namespace ironsand::timing {

double FinishedCall::nanoseconds() const { return record->nanoseconds(entry); }

Timeline FinishedCall::timeline(std::int64_t max_spans) const {
  Drawing drawing(*image, record->entry_nanoseconds(entry), nanoseconds(), max_spans);
  const Simulated simulated =
      simulate(*record->model, *record->record, {record->outcome().settles, {}, &drawing});
  Timeline timeline = drawing.finish(simulated.end.time, record->is_deadlock);
  timeline.cycles_per_nanosecond = record->model->chip.gigahertz;
  timeline.detailed_until =
      std::min(timeline.detailed_until, record->entry_nanoseconds(entry) + simulated.end.time);
  return timeline;
}

}  // namespace ironsand::timing
