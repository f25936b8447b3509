#include "compile/uses.hpp"

#include <algorithm>
#include <numeric>

namespace ironsand {
namespace {

/// A counting sort, which keeps the order of equal ids.
template <class Use>
std::vector<Use> sorted_by_id(const std::vector<Use>& uses) {
  std::vector<int> next;
  for (const Use& use : uses) {
    if (std::ssize(next) < use.id + 2) next.resize(2 * use.id + 2);
    ++next[use.id + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::vector<Use> sorted(uses.size());
  for (const Use& use : uses) sorted[next[use.id]++] = use;
  return sorted;
}

template <class Use>
std::span<const Use> with_id(const std::vector<Use>& uses, int id) {
  const Use* const end = uses.data() + uses.size();
  const Use* first =
      std::partition_point(uses.data(), end, [&](const Use& use) { return use.id < id; });
  return {first, std::find_if(first, end, [&](const Use& use) { return use.id != id; })};
}

}  // namespace

Uses::Uses(const std::vector<BufferUse>& buffers, const std::vector<LockUser>& locks,
           std::vector<int> drained, bool is_known)
    : buffers_(sorted_by_id(buffers)),
      locks_(sorted_by_id(locks)),
      drained_(std::move(drained)),
      is_known_(is_known) {}

std::optional<std::span<const BufferUse>> Uses::of_buffer(ir::BufferId id) const {
  return is_known_ ? std::optional(declared_of_buffer(id)) : std::nullopt;
}

std::optional<std::span<const LockUser>> Uses::of_lock(ir::LockId id) const {
  return is_known_ ? std::optional(declared_of_lock(id)) : std::nullopt;
}

std::span<const BufferUse> Uses::declared_of_buffer(ir::BufferId id) const {
  return with_id(buffers_, id);
}

std::span<const LockUser> Uses::declared_of_lock(ir::LockId id) const {
  return with_id(locks_, id);
}

bool Uses::may_drain_into(int parameter) const {
  return !is_known_ || std::ranges::count(drained_, parameter) > 0;
}

bool Uses::may_acquire(ir::LockId id) const {
  return !is_known_ || std::ranges::any_of(declared_of_lock(id), [](const LockUser& use) {
    return use.action == LockUser::Action::acquire || use.action == LockUser::Action::any;
  });
}

}  // namespace ironsand
