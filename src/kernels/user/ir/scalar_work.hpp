#pragma once

// Prices the scalar operations of a user's function as a core would run them. The code is not yet
// optimised, so this leaves out what a compiler removes: variables, addresses and invariants.

#include <map>
#include <set>
#include <vector>

#include "kernels/user/ir/module.hpp"

namespace ironsand::user_kernels::llvm_ir {

struct ScalarCost {
  /// Cycles in which the vector units stand idle.
  std::int64_t alone = 0;
  /// Cycles that share instructions with vector work, and count only if they outlast it.
  std::int64_t beside = 0;
  /// For a copy whose length is known only when it runs, the name of that length in bytes.
  Name length = {};

  bool is_free() const { return alone == 0 && beside == 0 && length.empty(); }
};

class ScalarPricer {
 public:
  explicit ScalarPricer(const Module& module);

  /// Whether the function counts its own work. That of a small function of the C++ library is
  /// added to each call, and `aie_api` counts for itself.
  bool counts_itself(const Procedure& procedure) const;
  /// For each instruction.
  const std::vector<ScalarCost>& costs_of(const Procedure& procedure);
  /// Whether the instruction calls something that reaches `aie_api`.
  bool calls_api(const Instruction& instruction);

 private:
  class Pass;

  const Module& module_;
  /// `aie_api` uses these for its own lanes too, so they cannot count.
  std::set<const Procedure*> used_by_api_;
  std::map<const Procedure*, std::vector<ScalarCost>> costs_;
  std::map<const Procedure*, bool> reaches_api_;
};

}  // namespace ironsand::user_kernels::llvm_ir
