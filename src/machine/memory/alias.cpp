#include "machine/memory/alias.hpp"

#include <algorithm>

#include "core/allocate.hpp"

namespace ironsand::machine {

bool overlap(const Tensor& a, const Tensor& b) {
  return std::less()(a.data(), b.data() + b.bytes()) && std::less()(b.data(), a.data() + a.bytes());
}

SharedCopy& SharedCopyPool::take(std::int64_t bytes) {
  const auto found = std::find_if(free_.rbegin(), free_.rend(),
                                  [&](const SharedCopy* shared) { return shared->bytes == bytes; });
  if (found == free_.rend())
    return copies_.emplace_back(SharedCopy{this, allocate_zeroed(bytes), bytes});
  SharedCopy& shared = **found;
  free_.erase(std::next(found).base());
  return shared;
}

}  // namespace ironsand::machine
