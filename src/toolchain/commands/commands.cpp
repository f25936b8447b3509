#include "toolchain/commands/commands.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <span>

#include "core/fail.hpp"
#include "os/files.hpp"

namespace ironsand::toolchain {
namespace {

struct Tool {
  std::string_view name;
  /// What `--version` says that it stands in for.
  std::string_view original;
  /// Null for a tool that projects only look for, since `aiecc` is what would run it.
  void (*run)(const CommandLine&) = nullptr;
};

void join_objects(const CommandLine& words) {
  if (std::ranges::count(words, "-r") + std::ranges::count(words, "--relocatable") == 0)
    fail(Kind::unsupported, Location::unknown(), "ld.lld without -r: aiecc links each core itself");
  run_host_tool("ld", words);
}

constexpr std::array tools = {
    Tool{"aiecc", "mlir-aie's compiler", aiecc},
    Tool{"aie-opt", "mlir-aie's aie-opt", aie_opt},
    Tool{"aie-translate", "mlir-aie's aie-translate", aie_translate},
    Tool{"clang", "Peano, the compiler of kernels",
         [](const CommandLine& words) { peano(words, false); }},
    Tool{"clang++", "Peano, the compiler of kernels",
         [](const CommandLine& words) { peano(words, true); }},
    Tool{"xchesscc_wrapper", "Chess, the compiler of kernels", chess},
    Tool{"xrt-smi", "XRT's xrt-smi", xrt_smi},
    Tool{"llvm-objcopy", "Peano's llvm-objcopy",
         [](const CommandLine& words) { run_host_tool("objcopy", words); }},
    Tool{"llvm-ar", "Peano's llvm-ar",
         [](const CommandLine& words) { run_host_tool("ar", words); }},
    Tool{"llvm-nm", "Peano's llvm-nm",
         [](const CommandLine& words) { run_host_tool("nm", words); }},
    // Upstream's tests know Peano by these words.
    Tool{"llc", "Peano's back end for the Xilinx AI Engine"},
    Tool{"ld.lld", "Peano's linker", join_objects},
    Tool{"llvm-link", "Peano's llvm-link"},
    Tool{"aiebu-asm", "AMD's assembler of instruction streams"},
    Tool{"xclbinutil", "XRT's xclbinutil"},
    Tool{"bootgen", "AMD's bootgen"},
};

void run_tool(const CommandLine& words) {
  const auto tool = words.empty() ? tools.end() : std::ranges::find(tools, words[0], &Tool::name);
  if (tool == tools.end())
    reject(Location::unknown(), "this program is run through the commands of `ironsand env`");
  const CommandLine rest(words.begin() + 1, words.end());
  if (std::ranges::any_of(rest, [](const std::string& word) {
        return word == "--version" || word == "-version" || word == "--aie-version";
      })) {
    fmt::print("{} (Ironsand {}): a stand-in for {}, for a virtual NPU\n", tool->name,
               IRONSAND_VERSION, tool->original);
  } else if (tool->run != nullptr) {
    tool->run(rest);
  } else {
    fail(Kind::unsupported, Location::unknown(),
         "{}: it works on a device's own code, and Ironsand's aiecc makes none", tool->name);
  }
}

}  // namespace

int run_command(const CommandLine& words) {
  try {
    run_tool(words);
    if (std::fflush(stdout) != 0) reject(Location::unknown(), "cannot write to standard output");
    return 0;
  } catch (const Error& error) {
    report(error.diagnostic());
  } catch (const std::exception& error) {
    report({Kind::invalid, Location::unknown(), fmt::format("{}: {}", words[0], error.what())});
  }
  return 1;
}

}  // namespace ironsand::toolchain
