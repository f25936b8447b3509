#include "kernels/user/ir/counters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ironsand::user_kernels::llvm_ir {
namespace {

class CounterWriter {
 public:
  CounterWriter(Module& module, ScalarPricer& pricer, bool by_line)
      : module_(module), pricer_(pricer), by_line_(by_line) {}

  void instrument(const Procedure& procedure) {
    const std::vector<ScalarCost>& costs = pricer_.costs_of(procedure);
    const std::vector<Instruction>& code = procedure.instructions;
    // For each block, the last instruction that has a cost, and the cycles of all of them.
    std::map<int, std::pair<int, std::int64_t>> blocks;
    for (int i = 0; i < std::ssize(code); ++i) {
      if (costs[i].is_free()) continue;
      blocks[code[i].block] = {i, blocks[code[i].block].second + costs[i].alone + costs[i].beside};
    }
    const bool is_small_leaf =
        procedure.loops.empty() && std::ssize(code) <= most_merged_instructions &&
        std::ranges::none_of(code, [&](const Instruction& in) { return pricer_.calls_api(in); });

    // By the instruction that they go before, the cycles to add to each counter.
    std::map<int, std::map<std::size_t, std::int64_t>> additions;
    for (int i = 0; i < std::ssize(code); ++i) {
      if (costs[i].is_free()) continue;
      auto [place, block_cycles] = blocks.at(code[i].block);
      // A core runs both arms of a short branch and selects, and the host vectorises a loop only
      // if nothing in its branches counts. So those are counted on every pass.
      if (block_cycles <= most_merged_cycles && is_small_leaf) {
        place = first_after_variables(code);
      } else if (block_cycles <= most_merged_cycles && is_in_small_loop(procedure, code[i])) {
        place = procedure.loops[code[i].loop].last;
      }
      for (const std::size_t pair : pairs_for(code[i])) {
        additions[place][pair] += costs[i].alone;
        additions[place][pair + 1] += costs[i].beside;
        if (!costs[i].length.empty()) add_copy(code[i], pair, costs[i].length);
      }
    }
    for (const auto& [place, counters] : additions) {
      for (const auto& [counter, cycles] : counters) {
        if (cycles != 0) add(code[place], counter, std::to_string(cycles));
      }
    }
  }

  std::vector<SourceLine> finish() {
    module_.append(fmt::format(R"(
@ironsand.scalar = internal global [{} x i64] zeroinitializer
define i64 @ironsand_take_scalar(i64 %counter) nounwind {{
  %place = getelementptr inbounds i64, ptr @ironsand.scalar, i64 %counter
  %cycles = load i64, ptr %place, align 8
  store i64 0, ptr %place, align 8
  ret i64 %cycles
}}
)",
                               2 + 2 * lines_.size()));
    return std::move(lines_);
  }

 private:
  static constexpr int most_merged_instructions = 150;
  static constexpr int most_merged_cycles = 100;

  static int first_after_variables(const std::vector<Instruction>& code) {
    const auto is_variable = [](const Instruction& in) { return in.opcode == "alloca"; };
    return static_cast<int>(std::ranges::find_if_not(code, is_variable) - code.begin());
  }

  static bool is_in_small_loop(const Procedure& procedure, const Instruction& instruction) {
    if (instruction.loop < 0) return false;
    const Loop& loop = procedure.loops[instruction.loop];
    return loop.is_innermost && loop.back_edges == 1 &&
           loop.last - loop.first <= most_merged_instructions;
  }

  /// The first counter of each pair that the instruction's work goes to.
  std::vector<std::size_t> pairs_for(const Instruction& instruction) {
    if (!by_line_) return {0};
    const SourceLine where = module_.line_of(instruction.location);
    const auto [known, is_new] = line_numbers_.try_emplace(where, lines_.size());
    if (is_new) lines_.push_back(where);
    return {0, 2 + 2 * known->second};
  }

  void add(const Instruction& next, std::size_t counter, const std::string& cycles) {
    // A kernel may be stopped at any instruction, so each needs a line.
    const std::string line =
        next.location != no_node ? fmt::format(", !dbg !{}", next.location) : "";
    module_.insert_before(
        next.at,
        fmt::format("  %counter.{0} = getelementptr inbounds i64, ptr @ironsand.scalar, i64 {1}\n"
                    "  %before.{0} = load i64, ptr %counter.{0}, align 8, !nosanitize !{{}}{3}\n"
                    "  %after.{0} = add i64 %before.{0}, {2}{3}\n"
                    "  store i64 %after.{0}, ptr %counter.{0}, align 8, !nosanitize !{{}}{3}\n",
                    fmt::format("ironsand.{}", serial_++), counter, cycles, line));
  }

  /// A copy moves a word in a cycle.
  void add_copy(const Instruction& copy, std::size_t counter, Name length) {
    const std::string words = fmt::format("%words.ironsand.{}", serial_++);
    module_.insert_before(copy.at, fmt::format("  {} = lshr i64 {}, 2\n", words, length));
    add(copy, counter, words);
  }

  Module& module_;
  ScalarPricer& pricer_;
  bool by_line_;
  int serial_ = 0;
  std::vector<SourceLine> lines_;
  std::map<SourceLine, std::size_t> line_numbers_;
};

}  // namespace

std::vector<SourceLine> add_counters(Module& module, ScalarPricer& pricer, bool by_line) {
  CounterWriter writer(module, pricer, by_line);
  for (const auto& [name, procedure] : module.procedures) {
    if (pricer.counts_itself(procedure)) writer.instrument(procedure);
  }
  return writer.finish();
}

}  // namespace ironsand::user_kernels::llvm_ir
