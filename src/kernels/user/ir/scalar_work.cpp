#include "kernels/user/ir/scalar_work.hpp"

#include <algorithm>
#include <bit>
#include <unordered_set>

#include "kernels/scalar_cycles.hpp"

namespace ironsand::user_kernels::llvm_ir {
namespace {

bool is_copy(Name callee) {
  return callee.starts_with("llvm.memcpy") || callee.starts_with("llvm.memmove") ||
         callee.starts_with("llvm.memset");
}

/// False for what only the host has, such as the sanitizer's check of a loop's passes.
bool is_devices(const Procedure& procedure) { return !has(procedure.name, "ironsand"); }

bool is_number_type(std::string_view type) {
  return is_one_of(type, "i8 i16 i32 i64 half bfloat float double");
}

/// Where an address comes from, and whether anything is added to it that is not a constant.
struct Address {
  std::string_view root;
  bool is_indexed = false;
};

}  // namespace

/// The pricing of one function.
class ScalarPricer::Pass {
 public:
  Pass(ScalarPricer& pricer, const Procedure& procedure)
      : pricer_(pricer), procedure_(procedure), code_(procedure.instructions) {
    has_vector_work_.resize(procedure.loops.size());
    for (int i = 0; i < std::ssize(code_); ++i) {
      const Instruction& instruction = code_[i];
      in_memory_.push_back(is_access(instruction) && is_in_memory(instruction));
      if (instruction.opcode == "store" && !in_memory_[i])
        stores_[slot_of(instruction)].push_back(i);
      if (instruction.loop < 0 || !pricer.calls_api(instruction)) continue;
      for (std::size_t loop = 0; loop < procedure.loops.size(); ++loop) {
        if (procedure.loops[loop].holds(i)) has_vector_work_[loop] = true;
      }
    }
    find_data();
  }

  std::vector<ScalarCost> run() {
    std::vector<ScalarCost> costs;
    for (int i = 0; i < std::ssize(code_); ++i) {
      varies_.push_back(varies(i));
      costs.push_back(has(code_[i].text, "!annotation") ? ScalarCost() : cost_of(i));
    }
    for (std::size_t loop = 0; loop < procedure_.loops.size(); ++loop) {
      ScalarCost& pass = costs[procedure_.loops[loop].last];
      // A pipelined loop takes a cycle for each pass at least. A scalar one also counts and jumps.
      has_vector_work_[loop] ? pass.beside += 1 : pass.alone += 1 + scalar_cycles::jump;
    }
    return costs;
  }

 private:
  static bool is_access(const Instruction& instruction) {
    return instruction.opcode == "load" || instruction.opcode == "store";
  }

  Address trace(std::string_view address) const {
    Address traced{address};
    for (const Instruction* step = procedure_.definition_of(address);
         step != nullptr && step->opcode == "getelementptr";
         step = procedure_.definition_of(traced.root)) {
      traced.root = step->address();
      traced.is_indexed |= step->operands.size() > (traced.root.starts_with('%') ? 1U : 0U);
    }
    return traced;
  }

  /// The variable that an access outside memory stands for.
  std::string_view slot_of(const Instruction& access) const { return trace(access.address()).root; }

  /// False for variables, and for the members and captures that become variables when inlined.
  bool is_in_memory(const Instruction& access) const {
    if (access.type() == "ptr") return false;
    const Address address = trace(access.address());
    if (address.is_indexed || access.text.starts_with("volatile")) return true;
    const Instruction* source = procedure_.definition_of(address.root);
    if (source == nullptr || source->opcode == "alloca") return false;
    if (source->opcode != "load") return true;
    const auto pointer = procedure_.variables.find(source->address());
    if (pointer == procedure_.variables.end()) return false;
    const Module& module = pricer_.module_;
    return module.field(pointer->second, "name") != "this" &&
           !has(module.node(module.link(pointer->second, "type")), "reference_type");
  }

  bool is_lane_read(const Instruction& instruction) const {
    const Procedure* callee = pricer_.module_.find(instruction.callee);
    return callee != nullptr && callee->origin == Origin::api && is_devices(*callee) &&
           !instruction.operands.empty() && is_number_type(instruction.type());
  }

  /// Data is what comes from memory or goes to it. The other integers count loops and make
  /// addresses, which a core does in units of their own.
  void find_data() {
    std::unordered_set<std::string_view> loaded, wanted;
    for (std::size_t known = SIZE_MAX; known != loaded.size() + wanted.size();) {
      known = loaded.size() + wanted.size();
      for (int i = 0; i < std::ssize(code_); ++i) spread_forward(i, loaded);
      for (int i = static_cast<int>(code_.size()) - 1; i >= 0; --i) spread_backward(i, wanted);
    }
    data_ = std::move(loaded);
    data_.merge(wanted);
  }

  void spread_forward(int i, std::unordered_set<std::string_view>& data) const {
    const Instruction& in = code_[i];
    const auto is_data = [&](std::string_view name) { return data.contains(name); };
    if (in.opcode == "store") {
      if (!in_memory_[i] && is_data(in.stored())) data.insert(slot_of(in));
    } else if (in.opcode == "load") {
      if (in_memory_[i] || (in.type() != "ptr" && is_data(slot_of(in)))) data.insert(in.result);
    } else if (!in.result.empty() && in.opcode != "getelementptr" &&
               (is_lane_read(in) || std::ranges::any_of(in.operands, is_data))) {
      data.insert(in.result);
    }
  }

  void spread_backward(int i, std::unordered_set<std::string_view>& data) const {
    const Instruction& in = code_[i];
    if (in.opcode == "store") {
      if (in_memory_[i] || (in.type() != "ptr" && data.contains(slot_of(in))))
        data.insert(in.stored());
    } else if (in.opcode == "load") {
      if (!in_memory_[i] && data.contains(in.result)) data.insert(slot_of(in));
    } else if (in.opcode == "ret" ? in.type() != "ptr" : data.contains(in.result)) {
      data.insert(in.operands.begin(), in.operands.end());
    }
  }

  /// Whether the value can differ between the passes of `loop`, or between calls if that is -1.
  bool varies_in(std::string_view value, int loop) const {
    if (!value.starts_with('%')) return false;
    const auto found = procedure_.definitions.find(value);
    if (found == procedure_.definitions.end()) return loop < 0;
    const int index = found->second;
    return (loop < 0 || procedure_.loops[loop].holds(index)) &&
           (index >= std::ssize(varies_) || varies_[index]);
  }

  bool varies(int i) const {
    const Instruction& in = code_[i];
    if (in.opcode == "alloca") return false;
    if (in.opcode == "phi" || in.text.starts_with("volatile") || is_lane_read(in)) return true;
    if (in.opcode != "load" || in_memory_[i]) {
      return std::ranges::any_of(in.operands,
                                 [&](Name name) { return varies_in(name, in.loop); }) ||
             (in.opcode == "load" && in.loop < 0);
    }
    const auto stores = stores_.find(slot_of(in));
    if (stores == stores_.end()) return in.loop < 0;
    const auto is_inside = [&](int at) {
      return in.loop < 0 || procedure_.loops[in.loop].holds(at);
    };
    if (std::ranges::none_of(stores->second, is_inside)) return false;
    // A variable that is set once is only a name for its value.
    const bool is_name = stores->second.size() == 1 && stores->second.front() < i &&
                         procedure_.definition_of(stores->first) != nullptr &&
                         procedure_.definition_of(stores->first)->opcode == "alloca";
    return !is_name || varies_in(code_[stores->second.front()].stored(), in.loop);
  }

  /// In a scalar loop each operation waits for the one before. Elsewhere they are pipelined.
  ScalarCost operation(const Instruction& in, int cycles) const {
    const bool is_alone = in.loop >= 0 && !has_vector_work_[in.loop];
    return is_alone ? ScalarCost{.alone = cycles} : ScalarCost{.beside = 1};
  }

  ScalarCost cost_of_copy(const Instruction& in) const {
    const std::string_view arguments = in.text.substr(0, in.text.rfind(", i1 "));
    const std::string_view length = arguments.substr(arguments.rfind(' ') + 1);
    if (length.starts_with('%')) return {.length = length};
    const std::int64_t bytes = number_after(length, "");
    const bool has_variable = std::ranges::any_of(in.operands, [&](Name name) {
      const Instruction* source = procedure_.definition_of(trace(name).root);
      return source == nullptr || source->opcode == "alloca";
    });
    // Vectors are copied in registers, and so are the small objects that a compiler takes apart.
    if (has(in.text, "align 32") || has(in.text, "align 64")) {
      return {.beside = has_variable ? 0 : bytes / 64};
    }
    return {.alone = has_variable && bytes <= 256 ? 0 : bytes / 4};
  }

  ScalarCost cost_of_call(int i) const {
    const Instruction& in = code_[i];
    if (is_copy(in.callee)) return cost_of_copy(in);
    if (is_lane_read(in)) return {.beside = 1};
    if (!varies_[i] || in.callee.starts_with("ironsand")) return {};
    const Procedure* callee = pricer_.module_.find(in.callee);
    if (callee == nullptr) {
      if (!is_number_type(in.type()) || in.callee.starts_with("llvm.expect")) return {};
      const bool is_simple = in.type().starts_with('i') || in.callee.starts_with("llvm.fabs");
      return is_simple ? operation(in, 1) : ScalarCost{.alone = scalar_cycles::library_call};
    }
    if (callee->origin != Origin::system || pricer_.counts_itself(*callee)) return {};
    std::int64_t routines = 0;
    for (const ScalarCost& part : pricer_.costs_of(*callee)) routines += part.alone;
    return routines > 0                ? ScalarCost{.alone = routines}
           : data_.contains(in.result) ? operation(in, 1)
                                       : ScalarCost();
  }

  ScalarCost cost_of(int i) const {
    const Instruction& in = code_[i];
    if (in.opcode == "call") return cost_of_call(i);
    if (in.opcode == "store")
      return in_memory_[i] ? operation(in, scalar_cycles::store) : ScalarCost();
    if (!varies_[i]) return {};
    if (in.opcode == "load")
      return in_memory_[i] ? operation(in, scalar_cycles::load) : ScalarCost();
    if (in.type().starts_with('<')) return operation(in, 1);
    if (is_one_of(in.opcode, "fadd fsub fmul fdiv frem sitofp uitofp fptosi fptoui")) {
      return {.alone = scalar_cycles::library_call};
    }
    if (is_one_of(in.opcode, "fcmp fptrunc fneg")) return operation(in, scalar_cycles::multiply);
    if (!data_.contains(in.result)) return {};
    if (is_one_of(in.opcode, "sdiv udiv srem urem")) {
      const auto divisor = in.constant();
      if (!divisor) return {.alone = scalar_cycles::library_call};
      const bool is_shift = std::has_single_bit(static_cast<std::uint64_t>(*divisor));
      return operation(in, is_shift ? 1 : 2 * scalar_cycles::multiply);
    }
    if (in.opcode == "mul") return operation(in, scalar_cycles::multiply);
    const bool is_operation = is_one_of(in.opcode, "add sub shl lshr ashr and or xor icmp select");
    return is_operation ? operation(in, 1) : ScalarCost();
  }

  ScalarPricer& pricer_;
  const Procedure& procedure_;
  const std::vector<Instruction>& code_;
  /// By loop.
  std::vector<bool> has_vector_work_;
  /// By instruction.
  std::vector<bool> in_memory_, varies_;
  /// By variable.
  std::map<std::string_view, std::vector<int>> stores_;
  std::unordered_set<std::string_view> data_;
};

ScalarPricer::ScalarPricer(const Module& module) : module_(module) {
  std::vector<const Procedure*> queue;
  for (const auto& [name, procedure] : module.procedures) {
    if (procedure.origin == Origin::api) queue.push_back(&procedure);
  }
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const Name name : queue[next]->callees) {
      const Procedure* callee = module.find(name);
      if (callee == nullptr || callee->origin != Origin::system) continue;
      if (used_by_api_.insert(callee).second) queue.push_back(callee);
    }
  }
}

bool ScalarPricer::counts_itself(const Procedure& procedure) const {
  if (procedure.origin != Origin::system) return procedure.origin == Origin::user;
  return !used_by_api_.contains(&procedure) &&
         (!procedure.loops.empty() || std::ranges::any_of(procedure.callees, is_copy));
}

const std::vector<ScalarCost>& ScalarPricer::costs_of(const Procedure& procedure) {
  // It is entered before it is known, so that recursion ends.
  const auto [known, is_new] = costs_.try_emplace(&procedure);
  if (is_new) known->second = Pass(*this, procedure).run();
  return known->second;
}

bool ScalarPricer::calls_api(const Instruction& instruction) {
  const Procedure* callee = module_.find(instruction.callee);
  if (callee == nullptr || !is_devices(*callee)) return false;
  const auto [known, is_new] = reaches_api_.try_emplace(callee);
  if (is_new) {
    const auto is_api = [](const Procedure* each) {
      return each->origin == Origin::api && is_devices(*each);
    };
    known->second = is_api(callee) || std::ranges::any_of(module_.reached_from(*callee), is_api);
  }
  return known->second;
}

}  // namespace ironsand::user_kernels::llvm_ir
