#include "kernels/user/ir/sizes.hpp"

#include <algorithm>

namespace ironsand::user_kernels::llvm_ir {
namespace {

/// One operation takes about this much of an instruction, however it is bundled with others.
constexpr std::int64_t operation_bytes = 4;
/// A core's vector and accumulator registers hold 2 KiB. The rest allows for a compiler that
/// reorders the source, or makes a constant again in place of keeping it.
constexpr std::int64_t register_bytes = 2048 + 512;
constexpr std::int64_t most_copies = 1 << 20;

/// The passes of `for (int i = A; i < B; i += C)`, or 1 for any other loop.
std::int64_t constant_passes(const Procedure& procedure, const Loop& loop) {
  const std::vector<Instruction>& code = procedure.instructions;
  const Instruction& counter = code[loop.first];
  if (counter.opcode != "load") return 1;
  const auto sets_counter = [&](const Instruction& in) {
    return in.opcode == "store" && in.address() == counter.address();
  };
  std::optional<std::int64_t> start, stop, step;
  for (int i = 0; i < loop.first; ++i) {
    if (sets_counter(code[i])) start = code[i].constant();
  }
  for (int i = loop.first; i <= loop.last; ++i) {
    if (code[i].opcode == "icmp" && code[i].block == counter.block) stop = code[i].constant();
    const Instruction* sum =
        sets_counter(code[i]) ? procedure.definition_of(code[i].stored()) : nullptr;
    if (sum != nullptr && sum->opcode == "add") step = sum->constant();
  }
  if (!start || !stop || !step || *step == 0) return 1;
  const double passes =
      (static_cast<double>(*stop) - static_cast<double>(*start)) / static_cast<double>(*step);
  return static_cast<std::int64_t>(std::clamp<double>(passes, 1, most_copies));
}

}  // namespace

/// How many times a pragma has the compiler write the loop's body out.
std::int64_t SizeEstimator::copies_of(const Procedure& procedure, const Loop& loop) const {
  const std::string_view hints = module_.node(
      static_cast<int>(number_after(procedure.instructions[loop.last].text, "!llvm.loop !")));
  for (std::size_t at = hints.find(", !"); at != hints.npos; at = hints.find(", !", at + 1)) {
    const std::string_view hint =
        module_.node(static_cast<int>(number_after(hints.substr(at), "!")));
    if (has(hint, "\"llvm.loop.unroll.full\"") || has(hint, "\"llvm.loop.unroll.enable\"")) {
      return constant_passes(procedure, loop);
    }
    if (has(hint, "\"llvm.loop.unroll.count\"")) {
      const std::int64_t count = std::max<std::int64_t>(number_after(hint, "i32 "), 1);
      const std::int64_t passes = constant_passes(procedure, loop);
      return passes > 1 ? std::min(count, passes) : count;
    }
  }
  return 1;
}

Demand SizeEstimator::program(const Procedure& root) {
  std::map<SourceLine, std::int64_t> by_line;
  for (const Procedure* procedure : module_.reached_from(root)) {
    if (procedure->origin != Origin::user) continue;
    const std::vector<ScalarCost>& costs = pricer_.costs_of(*procedure);
    std::vector<std::int64_t> copies(costs.size(), 1);
    for (const Loop& loop : procedure->loops) {
      const std::int64_t factor = copies_of(*procedure, loop);
      for (int i = loop.first; i < loop.last; ++i)
        copies[i] = std::min(copies[i] * factor, most_copies);
    }
    for (std::size_t i = 0; i < costs.size(); ++i) {
      const Instruction& in = procedure->instructions[i];
      // A call of `aie_api` with fewer operands is a constructor, a cast or an iterator's step.
      const Procedure* callee = module_.find(in.callee);
      const bool is_vector_operation = callee != nullptr && callee->origin == Origin::api &&
                                       in.type() == "void" && in.operands.size() >= 2;
      if (costs[i].is_free() && !is_vector_operation) continue;
      by_line[module_.line_of(in.location)] += operation_bytes * copies[i];
    }
  }
  Demand demand;
  std::int64_t largest = 0;
  for (const auto& [where, bytes] : by_line) {
    demand.bytes += bytes;
    if (bytes <= largest) continue;
    largest = bytes;
    demand.where = where;
  }
  return demand;
}

std::int64_t SizeEstimator::vector_bytes(int variable) const {
  int type = module_.link(variable, "type");
  while (is_one_of(module_.field(type, "tag"), "DW_TAG_typedef DW_TAG_const_type")) {
    type = module_.link(type, "baseType");
  }
  const std::string_view name = module_.field(type, "name");
  const bool is_register = is_one_of(name.substr(0, name.find('<')), "vector accum mmul") &&
                           module_.field(module_.link(type, "scope"), "name") == "aie";
  return is_register ? std::max<std::int64_t>(number_after(module_.field(type, "size"), ""), 0) / 8
                     : 0;
}

Demand SizeEstimator::live_vectors(const Procedure& procedure) {
  // It is entered before it is known, so that recursion counts once.
  if (const auto [known, is_new] = live_.try_emplace(&procedure); !is_new) return known->second;
  Demand peak;
  if (procedure.origin != Origin::user) {
    // It may call a lambda of the user's.
    for (const Name name : procedure.callees) {
      const Procedure* callee = module_.find(name);
      if (callee != nullptr && live_vectors(*callee).bytes > peak.bytes) peak = live_.at(callee);
    }
    return live_[&procedure] = peak;
  }

  // A variable is taken to be live from its first use in the text to its last.
  const std::vector<Instruction>& code = procedure.instructions;
  std::map<Name, std::pair<std::size_t, std::size_t>> uses;
  for (std::size_t i = 0; i < code.size(); ++i) {
    // Without a value, a variable needs no register yet.
    const bool only_declares = code[i].callee.starts_with("llvm.lifetime") ||
                               has(code[i].text, "!annotation") || code[i].callee.ends_with("C2Ev");
    for (const Name operand : code[i].operands) {
      if (only_declares || !procedure.variables.contains(operand)) continue;
      uses.try_emplace(operand, i, i).first->second.second = i;
    }
  }
  std::vector<std::int64_t> changes(code.size() + 1);
  for (const auto& [address, range] : uses) {
    if (procedure.definition_of(address) == nullptr) continue;  // The caller counts an argument.
    const std::int64_t bytes = vector_bytes(procedure.variables.at(address));
    changes[range.first] += bytes;
    changes[range.second] -= bytes;
  }
  std::int64_t live = 0;
  for (std::size_t i = 0; i < code.size(); ++i) {
    live += changes[i];
    const Procedure* callee = module_.find(code[i].callee);
    const Demand inner = callee != nullptr ? live_vectors(*callee) : Demand();
    if (live + inner.bytes <= peak.bytes) continue;
    peak = {live + inner.bytes,
            inner.bytes > live ? inner.where : module_.line_of(code[i].location)};
  }
  return live_[&procedure] = peak;
}

Demand SizeEstimator::spills(const Procedure& root) {
  const Demand live = live_vectors(root);
  return live.bytes > register_bytes ? Demand{live.bytes - register_bytes, live.where} : Demand();
}

}  // namespace ironsand::user_kernels::llvm_ir
