#pragma once

// A call of a graph checks its arguments, runs its host steps and works out what it carries.
// That part is the same on the device and in the reference, so both use `GraphCall`.

#include <functional>
#include <vector>

#include "ironsand/graph/graph.hpp"

namespace ironsand {

class GraphCall {
 public:
  /// Gives the whole of a storage that is not an input.
  using Memory = std::function<Tensor(const std::shared_ptr<Storage>&)>;

  /// Checks the inputs, the values and every limit. `needed` are the values that must be given.
  GraphCall(const Recording& recording, const ValueNames& needed, const std::vector<Tensor>& inputs,
            const Values& values, Memory memory, Location where);

  std::int64_t value_of(const Expression& expression) const;
  Tensor whole(const std::shared_ptr<Storage>& storage) const;
  /// The memory of a dense handle, as `type`.
  Tensor view(const Handle& handle, Type type) const;
  /// The same in its own shape, cut to its bounds.
  Tensor cut(const Handle& handle) const;
  /// A tensor for each operand, then the values.
  std::vector<Argument> arguments_of(const Step& step) const;

  /// Calls `run_step` with each step's index, and the host steps between them. Returns the carry.
  Values run(const std::function<void(std::size_t)>& run_step) const;

 private:
  void check_inputs(Location where) const;
  void check_values(const ValueNames& needed, Location where) const;
  void check_limits(Location where) const;

  const Recording& recording_;
  const std::vector<Tensor>& inputs_;
  const Values& values_;
  Memory memory_;
};

/// Runs every step's reference. States are their storages' own host tensors.
Results run_reference(const Recording& recording, const std::vector<Tensor>& inputs,
                      const Values& values, Location where);

}  // namespace ironsand
