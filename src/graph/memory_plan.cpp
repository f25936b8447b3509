#include "graph/memory_plan.hpp"

#include <algorithm>
#include <map>

#include "core/allocate.hpp"

namespace ironsand {

std::vector<std::vector<const Storage*>> last_uses(const Recording& recording) {
  std::unordered_map<const Storage*, std::size_t> last;
  const auto use = [&](const Handle& handle, std::size_t step) {
    if (handle.role() != Role::intermediate) return;
    std::size_t& known = last[handle.storage().get()];
    known = std::max(known, step);
  };
  const std::size_t count = recording.steps.size();
  for (std::size_t i = 0; i < count; ++i) {
    for (const Handle& slot : recording.steps[i].slots) use(slot, i);
  }
  for (const HostStep& step : recording.host_steps) {
    for (const Handle& read : step.reads) use(read, step.position);
  }
  for (const auto& [name, next] : recording.returned.carry) {
    if (const auto* handle = std::get_if<Handle>(&next)) use(*handle, count);
  }
  std::vector<std::vector<const Storage*>> ending(count);
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): a step frees them together
  for (const auto& [storage, step] : last) {
    if (step < count) ending[step].push_back(storage);
  }
  return ending;
}

MemoryPlan::MemoryPlan(const Recording& recording) {
  const auto ending = last_uses(recording);
  std::map<std::int64_t, std::int64_t> live;  // Start to end.
  for (std::size_t i = 0; i < recording.steps.size(); ++i) {
    for (const Handle& slot : recording.steps[i].slots) {
      const Storage* storage = slot.storage().get();
      if (slot.role() != Role::intermediate || offsets.contains(storage)) continue;
      // The lowest gap, which is also the one most likely to be in the host's cache.
      const std::int64_t size = round_up(storage->type.bytes(), cache_line_bytes);
      std::int64_t start = 0;
      for (const auto& [taken, end] : live) {
        if (start + size <= taken) break;
        start = end;
      }
      offsets[storage] = start;
      live[start] = start + size;
      bytes = std::max(bytes, start + size);
    }
    for (const Storage* storage : ending[i]) live.erase(offsets.at(storage));
  }
}

}  // namespace ironsand
