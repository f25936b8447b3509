#pragma once

// Disjoint sets of small numbers. Passes use them to find what is connected, such as the channels
// of one stream.

#include <numeric>
#include <vector>

namespace ironsand {

/// Groups of the numbers below a size.
class UnionFind {
 public:
  explicit UnionFind(std::size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  int find(int member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }

  void join(int a, int b) { parent_[find(a)] = find(b); }

 private:
  std::vector<int> parent_;
};

}  // namespace ironsand
