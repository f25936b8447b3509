#include "kernels/user/ir/study.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/user/device_library.hpp"
#include "kernels/user/ir/counters.hpp"
#include "kernels/user/ir/sizes.hpp"
#include "kernels/user/ir/wide_long.hpp"

namespace ironsand::user_kernels {
namespace llvm_ir {
namespace {

/// The function of <math.h> that the instruction needs and a device lacks, or "".
std::string maths_function_of(const Module& module, const Instruction& in, int depth = 0) {
  const char* width = in.type() == "double" ? "" : "f";
  if (in.opcode == "frem") return std::string("fmod") + width;
  std::string name(in.callee);
  if (name.starts_with("llvm.")) {
    name = name.substr(5, name.find('.', 5) - 5);
    name = (name == "maxnum" ? "fmax" : name == "minnum" ? "fmin" : name) + width;
  }
  // A compiler turns a square into a product.
  const bool is_square = has(in.text, " 2.000000e+00)") || has(in.text, " 2)");
  if (is_square && has(name, "pow")) return "";
  const Procedure* callee = module.find(in.callee);
  if (callee == nullptr) return is_missing_maths(name) ? name : "";
  // The functions of <cmath> are a few calls away from those of <math.h>.
  constexpr int deepest = 4;
  if (callee->origin != Origin::system || depth == deepest) return "";
  for (const Instruction& inner : callee->instructions) {
    if (std::string found = maths_function_of(module, inner, depth + 1); !found.empty())
      return found;
  }
  return "";
}

/// Puts a label after each call. It goes with dead code, and says if the result became a constant.
std::vector<MathsCall> label_maths_calls(Module& module) {
  std::vector<MathsCall> calls;
  std::set<std::string> tests;
  for (const auto& [name, procedure] : module.procedures) {
    if (procedure.origin != Origin::user) continue;
    for (const Instruction& in : procedure.instructions) {
      const std::string symbol = maths_function_of(module, in);
      if (symbol.empty()) continue;
      std::string is_constant = "0";
      std::string added;
      if (const std::string_view type = in.type(); is_one_of(type, "float double i32 i64")) {
        const std::string test = fmt::format("i1 @llvm.is.constant.{}({}",
                                             type == "float"    ? "f32"
                                             : type == "double" ? "f64"
                                                                : type,
                                             type);
        tests.insert(test);
        is_constant = fmt::format("%is.constant.ironsand.{}", calls.size());
        added = fmt::format("  {0}.bit = call {1} {2})\n  {0} = zext i1 {0}.bit to i32\n",
                            is_constant, test, in.result);
      }
      added += fmt::format(
          "  call void asm sideeffect \"{}{}.${{0:c}}.${{:uid}}:\", \"i\"(i32 {}) nounwind\n",
          maths_label, calls.size(), is_constant);
      module.insert_before(in.at + 1, added);
      calls.push_back({symbol, module.line_of(in.location)});
    }
  }
  for (const std::string& test : tests) {
    const std::string declaration = "declare " + test + ")";
    const auto declares = [&](std::string_view line) { return line.starts_with(declaration); };
    if (std::ranges::none_of(module.lines, declares)) module.append(declaration + "\n");
  }
  return calls;
}

}  // namespace
}  // namespace llvm_ir

IrStudy study_ir(std::string_view text, Counting counting, bool is_sanitized) {
  using namespace llvm_ir;
  Module module(text);
  ScalarPricer pricer(module);
  SizeEstimator sizes(module, pricer);
  std::map<const Procedure*, std::vector<Finding>> wide_longs;
  for (const auto& [name, procedure] : module.procedures) {
    if (procedure.origin == Origin::user)
      wide_longs[&procedure] = find_wide_longs(module, procedure, is_sanitized);
  }
  if (is_sanitized) module.append("declare hidden void @ironsand_check_long(i64, i32) nounwind\n");

  IrStudy study;
  for (const auto& [name, procedure] : module.procedures) {
    if (procedure.origin != Origin::user || name.starts_with("_Z")) continue;
    Function& function = study.functions[std::string(name)];
    function.program = sizes.program(procedure);
    function.spills = sizes.spills(procedure);
    for (const Procedure* reached : module.reached_from(procedure)) {
      std::ranges::copy(wide_longs[reached], std::back_inserter(function.findings));
    }
  }
  study.maths_calls = label_maths_calls(module);
  if (counting != Counting::none) {
    study.counted_lines = add_counters(module, pricer, counting == Counting::by_line);
  }
  study.instrumented = module.text();
  return study;
}

void add_to_library(const IrStudy& study, Library& library) {
  library.counted_lines = study.counted_lines;
  for (const auto& [symbol, studied] : study.functions) {
    const auto found = library.functions.find(symbol);
    if (found == library.functions.end()) continue;
    found->second.program = studied.program;
    found->second.spills = studied.spills;
    std::ranges::copy(studied.findings, std::back_inserter(found->second.findings));
  }
}

}  // namespace ironsand::user_kernels
