#pragma once

// A version is a recording whose operators are compiled and whose tensors have their places.
// It runs the steps in turn, and in check mode compares each with its reference.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "graph/arena.hpp"
#include "graph/call.hpp"
#include "graph/memory_plan.hpp"
#include "graph/passes/passes.hpp"

namespace ironsand {
struct StepOperand;
}

namespace ironsand::detail {

/// A recording whose steps are loaded. Its users hold the arena's mutex.
class Version {
 public:
  Version(Recording recorded, const CompileOptions& chosen, std::shared_ptr<Arena> shared);

  ~Version() { arena->has_lost_version = true; }
  Version(const Version&) = delete;
  Version& operator=(const Version&) = delete;

  Results call(const std::vector<Tensor>& inputs, const Values& values, Location where);
  /// Finds each step's memory, unless that is known and has not moved.
  void load();
  bool is_loaded() const { return epoch_ == arena->epoch(); }

  /// Whether a step reads the coded form of this weight.
  bool has_coded(const std::shared_ptr<Storage>& storage) const;

  const Recording recording;
  const CompileOptions options;
  /// What runs. A step's `index` below is a position in it.
  const passes::Schedule schedule;
  const MemoryPlan plan;
  const std::shared_ptr<Arena> arena;
  /// The arena's, when this was recorded.
  const std::uint64_t generation;

 private:
  struct LoadedStep {
    std::shared_ptr<LoadedOperator> op;
    /// Of a packed step: the whole configuration, once a tool has wanted to see it.
    std::shared_ptr<LoadedOperator> whole;
    std::optional<Tolerance> tolerance;
    std::vector<Type> types;
    /// Kept from call to call, apart from the graph's inputs and per-call values.
    std::vector<Argument> arguments;
  };

  Tensor memory_of(const std::shared_ptr<Storage>& storage) const;
  /// For observers.
  std::vector<StepOperand> operands_of(std::size_t index, const GraphCall& call);
  CallResult run_step(std::size_t index, const GraphCall& call, Location where);
  CallResult run_checked(std::size_t index, const HostCall& call, Location where);

  ValueNames needed_;
  bool sanitizes_ = Options::from_environment().sanitize;
  std::vector<LoadedStep> steps_;
  std::uint64_t epoch_ = 0;
};

}  // namespace ironsand::detail
