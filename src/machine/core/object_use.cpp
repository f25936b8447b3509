#include "machine/core/object_use.hpp"

#include <algorithm>
#include <set>

namespace ironsand::machine {
namespace {

/// Whether the instruction leaves alone what `arrays` point into. A view of them joins them: a
/// register is set before it is used, and loops and branches carry only numbers.
bool only_reads(const Bytecode& code, std::span<const LinkedKernel> kernels, const Instruction& in,
                std::set<int>& arrays) {
  if (in.code == Opcode::address && arrays.contains(in.b)) arrays.insert(in.a);
  if (in.code == Opcode::store) return !arrays.contains(in.b);
  if (in.code == Opcode::copy) return !arrays.contains(in.a);
  if (in.code != Opcode::call) return true;
  const KernelCall& call = code.calls[in.imm];
  const LinkedKernel& kernel = kernels[call.kernel];
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!arrays.contains(call.arguments[i])) continue;
    // A blocked kernel keeps its addresses beyond the end of a call.
    if (kernel.may_block || !kernel.is_builtin || kernel.access[i] != Access::read) return false;
  }
  return true;
}

}  // namespace

std::optional<std::vector<int>> registers_if_only_read(const Bytecode& code,
                                                       std::span<const LinkedKernel> kernels,
                                                       int ring) {
  if (code.may_use_released) return std::nullopt;
  std::set<int> objects;
  for (const Instruction& in : code.instructions) {
    if (in.code == Opcode::acquire && in.c == ring) {
      if (in.b > 1) return std::nullopt;
      objects.insert(in.a);
    }
    if (!only_reads(code, kernels, in, objects)) return std::nullopt;
  }
  return std::vector(objects.begin(), objects.end());
}

std::vector<int> buffer_registers_if_only_read(const Bytecode& code,
                                               std::span<const LinkedKernel> kernels,
                                               ir::BufferId buffer) {
  std::vector<int> registers;
  for (const auto& [reg, id] : code.buffer_registers) {
    if (id == buffer) registers.push_back(reg);
  }
  std::set<int> arrays(registers.begin(), registers.end());
  for (const Instruction& in : code.instructions) {
    // Any other address is worked out just before it is used.
    const bool keeps_address = in.code == Opcode::address && arrays.contains(in.b) &&
                               in.source->as<ir::Reinterpret>() != nullptr;
    if (keeps_address || !only_reads(code, kernels, in, arrays)) return {};
  }
  return registers;
}

bool ignores_data(const ir::Design& design, const Bytecode& code,
                  std::span<const LinkedKernel> kernels) {
  const auto is_opaque = [](const LinkedKernel& kernel) {
    return !kernel.is_builtin || kernel.may_block;
  };
  if (std::ranges::any_of(kernels, is_opaque)) return false;
  std::set<int> parameters;
  for (const auto& [reg, buffer] : code.buffer_registers) {
    if (design.buffers[buffer].is_parameter) parameters.insert(reg);
  }
  for (const Instruction& in : code.instructions) {
    if (in.code == Opcode::store || (in.code == Opcode::load && !parameters.contains(in.b)) ||
        !only_reads(code, kernels, in, parameters))
      return false;
  }
  return true;
}

}  // namespace ironsand::machine
