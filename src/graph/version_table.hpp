#pragma once

// A graph keeps one version, and one recording for its reference, for each set of input types.
// This table finds them by those types without looking through them all.

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "ironsand/graph/graph.hpp"

namespace ironsand::detail {

/// For each input that is present: its position among the parameters, its dtype, its rank and its
/// shape.
using InputKey = std::vector<std::int64_t>;

InputKey key_of(const std::vector<Tensor>& inputs);
InputKey key_of(const Recording& recording);

class VersionTable {
 public:
  /// Null if there is none for these inputs.
  const CompiledGraph* find(const std::vector<Tensor>& inputs);
  const CompiledGraph* find(const InputKey& key) const;
  /// Replaces any version for the same inputs.
  void store(const CompiledGraph& version);
  /// In the order in which they were compiled.
  std::vector<CompiledGraph> all() const;
  /// The last one that was stored, or null.
  const CompiledGraph* newest() const { return newest_; }

  std::map<InputKey, std::shared_ptr<const Recording>> reference_recordings;

 private:
  struct Entry {
    CompiledGraph version;
    std::int64_t order;
  };

  std::map<InputKey, Entry> entries_;
  std::int64_t stored_ = 0;
  const CompiledGraph* newest_ = nullptr;
  /// Most calls repeat the shapes of the one before, and need not make a key.
  const CompiledGraph* last_found_ = nullptr;
};

}  // namespace ironsand::detail
