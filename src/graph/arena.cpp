#include "graph/arena.hpp"

#include <algorithm>
#include <functional>

namespace ironsand::detail {

std::shared_ptr<LoadedOperator> Arena::load(const Operator& resolved) {
  std::erase_if(operators_, [](const auto& known) { return known.expired(); });
  for (const auto& known : operators_) {
    if (auto loaded = known.lock(); loaded && loaded->op() == resolved) return loaded;
  }
  auto loaded = std::make_shared<LoadedOperator>(resolved, tiles_);
  operators_.emplace_back(loaded);
  return loaded;
}

Tensor Arena::tensor_of(const std::shared_ptr<Storage>& storage) {
  if (const auto found = owned_.find(storage); found != owned_.end()) return found->second;
  if (storage->role == Role::weight) return storage->host;
  return owned_.emplace(storage, Tensor::zeros(storage->type)).first->second;
}

Tensor Arena::writable(const std::shared_ptr<Storage>& storage) {
  if (storage->role == Role::weight && !owned_.contains(storage)) {
    owned_.emplace(storage, storage->host.clone());
    ++epoch_;
  }
  return tensor_of(storage);
}

Tensor Arena::scratch(std::int64_t bytes) {
  if (scratch_.bytes() < bytes) {
    scratch_ = Tensor::zeros({DType::u8, {bytes}});
    ++epoch_;
  }
  return scratch_;
}

bool Arena::overlaps(const Tensor& tensor) const {
  return std::ranges::any_of(owned_, [&](const auto& entry) {
    const Tensor& owned = entry.second;
    return std::less()(tensor.data(), owned.data() + owned.bytes()) &&
           std::less()(owned.data(), tensor.data() + tensor.bytes());
  });
}

void Arena::drop_unreachable() {
  std::erase_if(owned_, [](const auto& entry) { return entry.first.use_count() == 1; });
}

void Arena::release() {
  owned_.clear();
  scratch_ = {};
  ++epoch_;
}

}  // namespace ironsand::detail
