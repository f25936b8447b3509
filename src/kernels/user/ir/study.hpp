#pragma once

// All that is learned from a kernel's LLVM IR, between clang's front end and its optimiser.
// The IR goes on to the optimiser with counters of scalar work, and with labels at maths calls.

#include <map>
#include <string>
#include <vector>

#include "kernels/user/library.hpp"
#include "kernels/user/reach.hpp"

namespace ironsand::user_kernels {

struct IrStudy {
  std::string instrumented;
  std::vector<MathsCall> maths_calls;
  std::vector<SourceLine> counted_lines;
  /// By symbol. Only `program`, `spills` and `findings` are set.
  std::map<std::string, Function> functions;
};

enum class Counting { none, in_total, by_line };

IrStudy study_ir(std::string_view text, Counting counting, bool is_sanitized);
void add_to_library(const IrStudy& study, Library& library);

}  // namespace ironsand::user_kernels
