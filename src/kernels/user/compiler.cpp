#include "kernels/user/compiler.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "kernels/simd/processor.hpp"
#include "os/environment.hpp"

namespace ironsand::user_kernels {
namespace {

constexpr std::array<std::string_view, 4> folder_flags = {"-I", "-isystem", "-iquote",
                                                          "-idirafter"};

void append(Command& command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
}

/// Flags for the device's back end, those that would change the host's arithmetic, and those that
/// would hide the warnings of `aie_api` or make errors of them.
bool is_dropped(std::string_view flag) {
  return flag.starts_with("--target") || flag.starts_with("-march") || flag.starts_with("-mcpu") ||
         flag.starts_with("-mllvm") || flag.starts_with("-flto") || flag.starts_with('+') ||
         flag == "-ffast-math" || flag == "-Ofast" || flag == "-c" || flag == "-w" ||
         flag.starts_with("-Werror") || flag.empty();
}

fs::path toolchain_headers() { return header_directory() / "aie_api" / "toolchain"; }

/// Calls for every load and store, which `support_source` answers in place of a sanitizer.
Command instrumentation(bool for_clang) {
  if (!for_clang) return {"-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0"};
  Command flags = {"-fsanitize=kernel-address"};
  for (const char* option : {"-asan-instrumentation-with-call-threshold=0", "-asan-stack=0",
                             "-asan-globals=0", "-asan-opt-same-temp=0", "-asan-opt-stack=1"}) {
    append(flags, {"-mllvm", option});
  }
  return flags;
}

}  // namespace

std::vector<std::string> host_flags(const std::vector<std::string>& include_dirs,
                                    const std::vector<std::string>& flags) {
  const auto absolute = [](const std::string& path) {
    return fs::absolute(path.empty() ? "." : path).string();
  };
  Command kept;
  for (const std::string& folder : include_dirs) append(kept, {"-I", absolute(folder)});
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const std::string& flag = flags[i];
    const bool has_next = i + 1 < flags.size();
    const auto folder_flag =
        std::ranges::find_if(folder_flags, [&](auto name) { return flag.starts_with(name); });
    if (flag == "-mllvm" || flag == "-target") {
      ++i;
    } else if (folder_flag != folder_flags.end()) {
      const bool is_apart = flag == *folder_flag && has_next;
      append(kept, {std::string(*folder_flag),
                    absolute(is_apart ? flags[++i] : flag.substr(folder_flag->size()))});
    } else if (flag == "-include" && has_next && fs::exists(flags[i + 1])) {
      append(kept, {flag, absolute(flags[++i])});
    } else if (!is_dropped(flag)) {
      kept.push_back(flag);
    }
  }
  return kept;
}

std::vector<fs::path> include_dirs_in(const std::vector<std::string>& flags) {
  std::vector<fs::path> folders;
  for (std::size_t i = 1; i < flags.size(); ++i) {
    if (std::ranges::count(folder_flags, flags[i - 1]) != 0) folders.emplace_back(flags[i]);
  }
  return folders;
}

std::string processor_flag() {
#if defined(__x86_64__)
  // Not `native`: the newest conversions to bfloat16 flush denormals, so results would vary.
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    return "-march=x86-64-v4";
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return "-march=x86-64-v3";
#endif
  return "-mtune=generic";
}

fs::path support_source() { return toolchain_headers() / "support.cpp"; }

Compiler Compiler::find(Location where) {
  Compiler compiler;
  // In a Makefile project, CXX is the compiler of the host program, or even the device's.
  const char* variable = os::environment("IRONSAND_CXX").empty() ? "CXX" : "IRONSAND_CXX";
  if (const std::string chosen = os::environment(variable); !os::split(chosen, ' ').empty()) {
    // Either one path, which may have spaces, or a command such as "ccache g++".
    compiler.words_ = os::find_programs(chosen).empty() ? os::split(chosen, ' ') : Command{chosen};
    if (os::find_programs(compiler.words_[0]).empty()) {
      fail(Kind::kernel, where, "{} is '{}', and there is no such compiler", variable, chosen);
    }
    compiler.chosen_by_ = variable;
    return compiler;
  }
  // Those with a built-in bfloat16 come first.
  for (const char* name : {"clang++-19", "clang++-20", "clang++-21", "clang++-22", "clang++-18",
                           "clang++-17", "g++-15", "g++-14", "g++-13", "g++", "clang++", "c++"}) {
    if (!os::find_programs(name).empty()) {
      compiler.words_ = {name};
      return compiler;
    }
  }
  fail(Kind::kernel, where,
       "a C++ kernel needs a compiler, and there is none on PATH; install clang-19, or set CXX");
}

std::string Compiler::name() const { return fmt::format("{}", fmt::join(words_, " ")); }

std::vector<fs::path> Compiler::programs() const {
  std::vector<fs::path> files;
  // Every match counts, because the first may be a wrapper that runs the second.
  for (const std::string& word : words_) {
    std::ranges::move(os::find_programs(word), std::back_inserter(files));
  }
  return files;
}

std::string Compiler::settings() {
  std::string values;
  for (const char* variable :
       {"IRONSAND_CXX", "CXX", "PATH", "CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    values.append(os::environment(variable)).push_back('\0');
  }
  return values;
}

std::string Compiler::identity(const Unit& unit) const {
  Command parts = words_;
  for (const fs::path& program : programs()) parts.push_back(stamp_text(program));
  for (const char* variable : {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"}) {
    parts.push_back(os::environment(variable));
  }
  for (const auto& [symbol, parameters] : unit.assumed) {
    parts.push_back(symbol);
    for (const Parameter& parameter : parameters) {
      parts.emplace_back(parameter.is_pointer() ? "*" : name_of(parameter.dtype));
    }
  }
  append(parts, options(unit, true));
  append(parts, options(unit, false));
  append(parts, link(unit, "", "", ""));
  return fmt::format("{}", fmt::join(parts, std::string_view("\0", 1)));
}

void Compiler::examine() {
  Command command = words_;
  append(command, {"-dM", "-E", "-x", "c++", "/dev/null"});
  const std::string macros = os::run_program(command).output;
  const auto number = [&](const std::string& macro) {
    const std::size_t at = macros.find("#define " + macro + " ");
    if (at == std::string::npos) return 0;
    return static_cast<int>(std::strtol(&macros[macros.find(' ', at + 8)], nullptr, 10));
  };
  clang_version_ = number("__clang_major__");
  has_builtin_bfloat16_ = clang_version_ >= 17 || number("__BFLT16_MANT_DIG__") != 0;
  // Clang defines GCC's macro too.
  const int gcc_version = number("__GNUC__");
  version_ = clang_version_ != 0 ? fmt::format("clang {}", clang_version_)
             : gcc_version != 0  ? fmt::format("g++ {}", gcc_version)
                                 : "neither clang nor g++";
}

bool Compiler::has_builtin_bfloat16() const { return has_builtin_bfloat16_; }

Command Compiler::options(const Unit& unit, bool for_clang) const {
  const bool is_c = unit.file.extension() == ".c";
  Command flags = {"-x",  is_c ? "c" : "c++", is_c ? "-std=gnu17" : "-std=c++20",
                   "-O2", "-DNDEBUG",         "-fsigned-char"};
  append(flags,
         {"-DIRONSAND_LOADED_KERNEL",
          unit.architecture == Architecture::aie2 ? "-D__AIE_ARCH__=20" : "-D__AIE_ARCH__=21",
          "-include", toolchain_headers() / "prelude.h"});
  append(flags, unit.flags);
  for (const fs::path& folder :
       {header_directory(), toolchain_headers(), toolchain_headers() / "aie_kernels",
        toolchain_headers() / "aie2p"}) {
    append(flags, {"-I", folder});
  }
  // The device's arithmetic and aliasing.
  append(flags, {processor_flag(), "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"});
  // `aie::mmul` then uses the same instruction as the built-in product.
  if (builtin::dot_instructions.bf16) flags.emplace_back("-DIRONSAND_BFLOAT16_DOT");
  // A fault or an endless loop must stay one, and an error must be able to unwind through it.
  append(flags, {"-fno-finite-loops", "-fno-delete-null-pointer-checks", "-fstack-clash-protection",
                 "-fstack-protector-strong", "-fno-exceptions", "-fasynchronous-unwind-tables",
                 "-U_FORTIFY_SOURCE"});
  append(flags, {"-fPIC", "-fno-semantic-interposition", "-g", "-gdwarf-4", "-gz=none",
                 "-fdiagnostics-color=never"});
  // What a kernel reaches is found by following references from section to section.
  append(flags, {"-ffunction-sections", "-fdata-sections"});
  // `aie_api` marks as deprecated what the device's own headers refuse.
  if (for_clang) flags.emplace_back("-Wno-everything");
  append(flags, {"-Wno-error", "-Wdeprecated-declarations"});
  if (!is_c) flags.emplace_back("-ftemplate-backtrace-limit=0");
  // A fault in a library, or counted work, is put down to the line that the call returns to.
  flags.emplace_back("-fno-optimize-sibling-calls");
  if (unit.profile) flags.emplace_back("-DIRONSAND_PROFILED_KERNEL");
  // GCC's unique symbols would be shared by every core, and could never be unloaded.
  append(flags, for_clang
                    ? Command{"-ferror-limit=5", "-fno-strict-return",
                              "-Wno-missing-template-arg-list-after-template-kw"}
                    : Command{"-fmax-errors=5", "-fno-gnu-unique", "-fvect-cost-model=cheap"});
  // At -O0, Clang's quick instruction selector loses a bfloat16 that lives across a branch.
  if (for_clang) append(flags, {"-mllvm", "-fast-isel=0"});
  if (unit.sanitize) {
    // `aie_api` knows an accumulator that was never set by this pattern.
    append(flags, {"-DIRONSAND_OBSERVED_KERNEL", "-ftrivial-auto-var-init=pattern"});
    // GCC 12 fills with zeros instead, once it has split out a part that no register can hold.
    if (!for_clang) flags.emplace_back("-fno-tree-sra");
    append(flags, instrumentation(for_clang));
  }
  return flags;
}

Command Compiler::compile(const Unit& unit, const fs::path& source, const fs::path& output,
                          const fs::path& depfile) const {
  Command command = words_;
  append(command, options(unit, clang_version_ != 0));
  if (writes_ir()) {
    append(command, {"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"});
    // Kernels pass on vectors of which they have set only some lanes.
    append(command, {"-Xclang", "-no-enable-noundef-analysis"});
  }
  append(command, {"-MD", "-MF", depfile, "-MT", "object", "-c", source, "-o", output});
  return command;
}

Command Compiler::finish(const Unit& unit, const fs::path& ir, const fs::path& object) const {
  Command command = words_;
  append(command, options(unit, true));
  // Leaves each local array one plain location, by which the stack estimate knows it.
  append(command, {"-Xclang", "-fexperimental-assignment-tracking=disabled"});
  append(command, {"-Qunused-arguments", "-x", "ir", "-c", ir, "-o", object});
  return command;
}

Command Compiler::link(const Unit& unit, const fs::path& object, const fs::path& entries,
                       const fs::path& library) const {
  Command command = words_;
  // The entry points' variables come first, out of the way of an overrun of the kernel's statics.
  append(command, {"-shared", "-fPIC", "-O2", "-std=c++20", "-fdiagnostics-color=never", "-I",
                   header_directory(), entries, object, "-fno-builtin", "-w", "-o", library,
                   "-Wl,-Bsymbolic,-z,defs,-z,now,--as-needed"});
  if (unit.profile) command.emplace_back("-DIRONSAND_PROFILED_KERNEL");
  if (unit.sanitize) {
    append(command,
           {"-DIRONSAND_OBSERVED_KERNEL", "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset"});
  }
  return command;
}

}  // namespace ironsand::user_kernels
