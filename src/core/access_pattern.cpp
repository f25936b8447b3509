#include "ironsand/core/access_pattern.hpp"

#include <utility>

namespace ironsand {

std::int64_t AccessPattern::elements() const {
  Shape sizes;
  for (const Dim& dim : dims) sizes.push_back(dim.size);
  return elements_of(sizes);
}

std::vector<std::int64_t> AccessPattern::offsets() const {
  std::vector<std::int64_t> visited = {offset};
  for (const Dim& dim : dims) {
    std::vector<std::int64_t> finer;
    finer.reserve(elements_of({std::ssize(visited), dim.size}));
    for (const std::int64_t start : visited) {
      for (std::int64_t i = 0; i < dim.size; ++i) finer.push_back(start + i * dim.stride);
    }
    visited = std::move(finer);
  }
  return visited;
}

}  // namespace ironsand
