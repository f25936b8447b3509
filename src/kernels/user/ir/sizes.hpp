#pragma once

// Estimates what a kernel needs of a core's program memory, and of its stack for spilled vectors.
// The host's own code says little about either, so both are lower bounds worked out from the IR.

#include <map>

#include "kernels/user/ir/scalar_work.hpp"

namespace ironsand::user_kernels::llvm_ir {

class SizeEstimator {
 public:
  SizeEstimator(const Module& module, ScalarPricer& pricer) : module_(module), pricer_(pricer) {}

  // Each includes all that the function calls.
  Demand program(const Procedure& root);
  Demand spills(const Procedure& root);

 private:
  /// The bytes of the named vectors and accumulators that are live together.
  Demand live_vectors(const Procedure& procedure);
  std::int64_t vector_bytes(int variable) const;
  std::int64_t copies_of(const Procedure& procedure, const Loop& loop) const;

  const Module& module_;
  ScalarPricer& pricer_;
  std::map<const Procedure*, Demand> live_;
};

}  // namespace ironsand::user_kernels::llvm_ir
