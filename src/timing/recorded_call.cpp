#include "timing/recorded_call.hpp"

#include <algorithm>
#include <set>

namespace ironsand {
namespace timing {
namespace {

std::int64_t recorded_ddr_bytes(const Image& image, const machine::CallRecord& record) {
  std::int64_t bytes = 0;
  for (std::size_t id = 0; id < image.channels.size(); ++id) {
    if (image.design.tiles[image.channels[id].channel.tile].kind == TileKind::shim)
      bytes += record.channel_bytes[id];
  }
  return bytes;
}

/// For a simulation that stopped short: by how much the host's bytes, or a core's own counts, say
/// so.
double scale_to_end(const Model& model, const machine::CallRecord& record, const Simulated& part) {
  double scale = 1;
  if (part.ddr_bytes > 0) {
    scale = std::max(scale, static_cast<double>(recorded_ddr_bytes(*model.image, record)) /
                                static_cast<double>(part.ddr_bytes));
  }
  for (const machine::CoreTotals& core : record.cores) {
    if (part.end.time > 0)
      scale =
          std::max(scale, static_cast<double>(core.cycles) / model.chip.gigahertz / part.end.time);
  }
  return scale;
}

int columns_used(const ir::Design& design) {
  std::set<int> columns;
  for (const ir::Tile& tile : design.tiles) columns.insert(tile.column.value_or(0));
  return static_cast<int>(columns.size());
}

}  // namespace

const RecordedCall::Outcome& RecordedCall::outcome() const {
  std::call_once(once_, [&] {
    outcome_ = {simulate(*model, *record, {})};
    if (outcome_.simulated.has_ended) return;
    // A design may rely on its cores seeing each value that the sequence gives a lock.
    Simulated settled = simulate(*model, *record, {.settles = true});
    if (settled.has_ended || settled.ddr_bytes > outcome_.simulated.ddr_bytes)
      outcome_ = {std::move(settled), true};
    if (!outcome_.simulated.has_ended && !is_deadlock)
      outcome_.scale = scale_to_end(*model, *record, outcome_.simulated);
  });
  return outcome_;
}

double RecordedCall::entry_nanoseconds(Entry entry) const {
  const ChipTable& chip = model->chip;
  double nanoseconds = 0;
  if (entry == Entry::dispatch || chip.dispatches_each_step)
    nanoseconds += chip.dispatch_nanoseconds;
  if (entry == Entry::reconfiguration) {
    nanoseconds += chip.reconfigure_nanoseconds +
                   chip.reconfigure_column_nanoseconds * columns_used(model->image->design);
  }
  return nanoseconds;
}

double RecordedCall::nanoseconds(Entry entry) const {
  return entry_nanoseconds(entry) + outcome().simulated.end.time * outcome().scale;
}

std::vector<std::shared_ptr<const RecordedCall>> RecordedCall::all_in(
    const Prediction& prediction) {
  if (!prediction.first_) return {};
  std::vector calls = {prediction.first_};
  calls.insert(calls.end(), prediction.rest_.begin(), prediction.rest_.end());
  return calls;
}

}  // namespace timing

bool Prediction::is_extrapolated() const {
  return std::ranges::any_of(timing::RecordedCall::all_in(*this),
                             [](const auto& call) { return !call->outcome().simulated.has_ended; });
}

double Prediction::nanoseconds() const {
  double total = host_nanoseconds_;
  const Image* previous = nullptr;
  for (const auto& call : timing::RecordedCall::all_in(*this)) {
    const Image& image = *call->model->image;
    total += call->nanoseconds(timing::entry_after(previous, image));
    previous = &image;
  }
  return total;
}

}  // namespace ironsand
