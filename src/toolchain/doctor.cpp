#include "toolchain/doctor.hpp"

#include "core/fail.hpp"
#include "kernels/simd/processor.hpp"
#include "kernels/simd/simd.hpp"
#include "kernels/user/build.hpp"
#include "kernels/user/cache.hpp"

namespace ironsand::toolchain {
namespace {

using user_kernels::Compiler;

std::string how_to_get_clang(const std::string& chosen_by) {
  std::string install =
      "On Debian 12 or Ubuntu 24.04, run `sudo apt-get install clang-19`. Elsewhere, install clang "
      "17 or later and set IRONSAND_CXX to its clang++.";
  if (chosen_by.empty()) return install;
  return fmt::format("{} {} names the compiler now, so change or unset it.", install, chosen_by);
}

SetupCheck check_cache() try {
  return {"cache", user_kernels::cache_root(Location::unknown()).string()};
} catch (const Error& error) {
  return {"cache", error.diagnostic().message, "Kernels and Makefile projects need the cache.",
          true};
}

/// Why a kernel that does nothing cannot be built. Empty if it can.
std::string failure_of_empty_kernel() try {
  const std::string text = "extern \"C\" void nothing() {}\n";
  user_kernels::build_libraries(
      {{.unit = {.text = text}, .kernel = {"nothing", {}, {.text = text}, Location::unknown()}}});
  return "";
} catch (const Error& error) {
  return error.diagnostic().message;
}

SetupCheck check_compiler(bool has_cache) try {
  Compiler compiler = Compiler::find(Location::unknown());
  compiler.examine();
  const std::string& variable = compiler.chosen_by();
  SetupCheck check{"compiler",
                   fmt::format("{} ({}), {}", compiler.name(), compiler.version(),
                               variable.empty() ? "found on PATH" : "named by " + variable)};
  if (const std::string failure = has_cache ? failure_of_empty_kernel() : ""; !failure.empty()) {
    check.advice =
        fmt::format("It fails on an empty kernel ({}). {}", failure, how_to_get_clang(variable));
    check.is_problem = true;
  } else if (!compiler.writes_ir()) {
    check.advice = fmt::format(
        "Your kernels build, but {}clang 17 or later makes them faster and checks more. {}",
        compiler.has_builtin_bfloat16()
            ? ""
            : "some uses of bfloat16 do not, because this compiler lacks the type. Besides, ",
        how_to_get_clang(variable));
  }
  return check;
} catch (const Error& error) {
  return {"compiler", error.diagnostic().message,
          "Designs with built-in kernels run without one. " + how_to_get_clang(""), true};
}

SetupCheck check_vectors() {
  // Highway dispatches to the lowest bit, which is the best target.
  const std::int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  const std::int64_t best = targets & -targets;
  const bool is_portable = best == HWY_SCALAR || best == HWY_EMU128;
  std::string name = is_portable ? "none" : best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
  if (best == HWY_AVX3 && builtin::dot_instructions.bf16) name += ", BF16";
  if (best == HWY_AVX3 && builtin::dot_instructions.integers) name += ", VNNI";
  return {
      "vectors",
      fmt::format("{} in built-in kernels, and {} for yours", name, user_kernels::processor_flag()),
      is_portable ? "Results are the same, but kernels are several times slower than with AVX2 "
                    "or NEON. In a virtual machine, let the guest see the host's processor."
                  : ""};
}

}  // namespace

std::vector<SetupCheck> check_setup() {
  const SetupCheck cache = check_cache();
  return {check_compiler(!cache.is_problem), check_vectors(), cache};
}

}  // namespace ironsand::toolchain
