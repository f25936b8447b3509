#include "machine/object_use.hpp"

#include <set>

namespace ironsand::machine {
namespace {

bool only_reads(const KernelCall& call, const LinkedKernel& kernel, const std::set<int>& objects) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!objects.contains(call.arguments[i])) continue;
    // A blocked kernel keeps its addresses beyond the end of a call.
    if (kernel.may_block || kernel.access.empty() || kernel.access[i] != Access::read) return false;
  }
  return true;
}

}  // namespace

std::optional<std::vector<int>> registers_if_only_read(const Bytecode& code,
                                                       std::span<const LinkedKernel> kernels,
                                                       int ring) {
  if (code.may_use_released) return std::nullopt;
  // A register is set before it is used, and loops and branches carry only numbers.
  std::set<int> objects;
  for (const Instruction& in : code.instructions) {
    if (in.code == Opcode::acquire && in.c == ring) {
      if (in.b > 1) return std::nullopt;
      objects.insert(in.a);
    } else if (in.code == Opcode::address && objects.contains(in.b)) {
      objects.insert(in.a);
    } else if (in.code == Opcode::store || in.code == Opcode::copy) {
      if (objects.contains(in.code == Opcode::store ? in.b : in.a)) return std::nullopt;
    } else if (in.code == Opcode::call) {
      const KernelCall& call = code.calls[in.imm];
      if (!only_reads(call, kernels[call.kernel], objects)) return std::nullopt;
    }
  }
  return std::vector(objects.begin(), objects.end());
}

}  // namespace ironsand::machine
