#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/arena.hpp"
#include "graph/call.hpp"
#include "graph/memory_plan.hpp"

namespace ironsand::detail {

/// A recording whose steps are loaded. Its users hold the arena's mutex.
class Version {
 public:
  Version(Recording recorded, const CompileOptions& chosen, std::shared_ptr<Arena> shared);

  Results call(const std::vector<Tensor>& inputs, const Values& values, Location where);
  /// Finds each step's memory, unless that is known and has not moved.
  void load();
  bool is_loaded() const { return epoch_ == arena->epoch(); }

  const Recording recording;
  const CompileOptions options;
  const MemoryPlan plan;
  const std::shared_ptr<Arena> arena;

 private:
  struct LoadedStep {
    std::shared_ptr<LoadedOperator> op;
    std::optional<Tolerance> tolerance;
    std::vector<Type> types;
    /// Kept from call to call, apart from the graph's inputs and per-call values.
    std::vector<Argument> arguments;
  };

  Tensor memory_of(const std::shared_ptr<Storage>& storage) const;
  CallResult run_step(std::size_t index, const GraphCall& call, Location where);
  CallResult run_checked(std::size_t index, const HostCall& call, Location where);

  ValueNames needed_;
  std::vector<LoadedStep> steps_;
  std::uint64_t epoch_ = 0;
};

}  // namespace ironsand::detail
