#include "machine/record/record.hpp"

#include <utility>

namespace ironsand::machine {

const RecentRecords::Entry& RecentRecords::find_or_add(
    const CallRecord& record, bool goes_on, const std::function<MachineState()>& end_state) {
  for (const Entry& entry : entries_) {
    if (entry.record && *entry.record == record && (entry.end || !goes_on)) return entry;
  }
  Snapshot end = goes_on ? share(end_state()) : nullptr;
  return entries_[added_++ % capacity] = {std::make_shared<const CallRecord>(record),
                                          std::move(end)};
}

// Records compare their starts by address, so states that are alike must be one object.
Snapshot RecentRecords::share(MachineState state) const {
  for (const Entry& entry : entries_) {
    if (entry.end && entry.end->goes_on_like(state)) return entry.end;
  }
  return std::make_shared<const MachineState>(std::move(state));
}

}  // namespace ironsand::machine
