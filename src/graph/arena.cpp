#include "graph/arena.hpp"

#include <algorithm>
#include <functional>

namespace ironsand::detail {

std::shared_ptr<LoadedOperator> Arena::load(const Operator& resolved, std::optional<Chip> chip) {
  auto& alike =
      operators_[std::to_string(static_cast<int>(chip.value_or(Chip::usual))) + resolved.text()];
  std::erase_if(alike, [](const auto& known) { return known.expired(); });
  for (const auto& known : alike) {
    if (auto loaded = known.lock(); loaded && loaded->op() == resolved) return loaded;
  }
  Options options = Options::from_environment();
  options.chip = chip.value_or(options.chip);
  auto loaded = std::make_shared<LoadedOperator>(resolved, tiles_, options);
  alike.emplace_back(loaded);
  return loaded;
}

Tensor Arena::own(const std::shared_ptr<Storage>& storage, Tensor tensor) {
  owned_ranges_[tensor.data()] = tensor.data() + tensor.bytes();
  return owned_[storage] = std::move(tensor);
}

Arena::Tensors::iterator Arena::disown(Tensors::iterator entry) {
  owned_ranges_.erase(entry->second.data());
  weights_as_copied_.erase(entry->first);
  return owned_.erase(entry);
}

Tensor Arena::tensor_of(const std::shared_ptr<Storage>& storage) {
  if (const auto found = owned_.find(storage); found != owned_.end()) return found->second;
  if (storage->role == Role::weight) return storage->host;
  return own(storage, Tensor::zeros(storage->type));
}

Tensor Arena::writable(const std::shared_ptr<Storage>& storage) {
  if (storage->role != Role::weight) return tensor_of(storage);
  follow_weights();
  if (owned_.contains(storage)) return tensor_of(storage);
  ++epoch_;
  weights_as_copied_[storage] = storage->host.clone();
  return own(storage, storage->host.clone());
}

void Arena::compare_weights() {
  for (auto next = weights_as_copied_.begin(); next != weights_as_copied_.end();) {
    const auto& [storage, as_copied] = *next++;
    const auto copy = owned_.find(storage);
    // The later write wins, so a change to the array replaces what was written to the copy.
    if (storage->host != as_copied) {
      for (const Tensor& target : {as_copied, copy->second}) {
        std::copy_n(storage->host.data(), target.bytes(), target.data());
      }
    }
    if (copy->second.storage().use_count() == 1 && copy->second == as_copied) {
      disown(copy);
      ++epoch_;
    }
  }
}

Tensor Arena::scratch(std::int64_t bytes) {
  if (scratch_.bytes() < bytes) {
    scratch_ = Tensor::zeros({DType::u8, {bytes}});
    ++epoch_;
  }
  return scratch_;
}

bool Arena::overlaps(const Tensor& tensor) const {
  // The ranges are disjoint, so only the last one that starts before the tensor's end can reach it.
  const auto after = owned_ranges_.lower_bound(tensor.data() + tensor.bytes());
  return after != owned_ranges_.begin() &&
         std::less<const std::byte*>()(tensor.data(), std::prev(after)->second);
}

void Arena::drop_unreachable() {
  if (!has_lost_version.exchange(false)) return;
  for (auto entry = owned_.begin(); entry != owned_.end();) {
    const int held_here = weights_as_copied_.contains(entry->first) ? 2 : 1;
    entry = entry->first.use_count() == held_here ? disown(entry) : std::next(entry);
  }
}

void Arena::release() {
  owned_.clear();
  owned_ranges_.clear();
  weights_as_copied_.clear();
  scratch_ = {};
  ++epoch_;
}

}  // namespace ironsand::detail
