#include "core/fail.hpp"
#include "os/process.hpp"
#include "toolchain/commands/commands.hpp"

namespace ironsand::toolchain {
namespace {

bool is_in_install_tree(const std::filesystem::path& program) {
  const std::filesystem::path folder = program.parent_path();
  return exists(folder / "aiecc.py") || exists(folder / "../../bin/aiecc.py");
}

}  // namespace

void run_host_tool(std::string_view name, const CommandLine& words) {
  for (const std::string& candidate : {fmt::format("llvm-{}", name), std::string(name)}) {
    for (const std::filesystem::path& program : os::find_programs(candidate)) {
      if (is_in_install_tree(program)) continue;
      os::Command command = {program};
      command.insert(command.end(), words.begin(), words.end());
      const os::ProgramResult result = os::run_program(command);
      if (!result.succeeded) reject(Location::unknown(), "{} failed:\n{}", name, result.output);
      fmt::print("{}", result.output);
      return;
    }
  }
  reject(Location::unknown(), "there is no {} on PATH; install binutils", name);
}

}  // namespace ironsand::toolchain
