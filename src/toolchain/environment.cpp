#include "toolchain/environment.hpp"

#include <algorithm>
#include <array>

#include "core/fail.hpp"
#include "kernels/user/compiler.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "toolchain/install_tree.hpp"

namespace ironsand::toolchain {
namespace {

/// A search path with folders before and after it. Doing this twice changes nothing more.
std::string search_path(const char* variable, std::vector<std::string> first,
                        const std::vector<std::string>& last = {}) {
  for (std::string& folder : os::split(os::environment(variable), ':')) {
    if (std::ranges::count(first, folder) + std::ranges::count(last, folder) == 0)
      first.push_back(std::move(folder));
  }
  first.insert(first.end(), last.begin(), last.end());
  return fmt::format("{}", fmt::join(first, ":"));
}

/// Host programs name GCC by its version. The folder goes last on `PATH`, so a real one wins.
fs::path offer_host_compilers(const fs::path& tree) {
  fs::path folder = tree / "fallback";
  for (const auto& [name, usual] : {std::pair("gcc", "cc"), std::pair("g++", "c++")}) {
    const std::array versions = {fmt::format("{}-13", name), fmt::format("{}-14", name),
                                 fmt::format("{}-15", name)};
    std::string newest = usual;
    for (const std::string& version : versions) {
      const std::vector<fs::path> found = os::find_programs(version);
      if (!found.empty() && found[0].parent_path().filename() != folder.filename())
        newest = found[0];
    }
    for (const std::string& version : versions)
      write_launcher(folder / version, shell_word(newest));
  }
  return folder;
}

/// A link would not do, since Python finds its virtual environment by the name that it was run as.
fs::path offer_python(const fs::path& tree, const fs::path& python) {
  fs::path folder = tree / "python" / user_kernels::digest_of(python.native()).substr(0, 8);
  for (const char* name : {"python", "python3"})
    write_launcher(folder / name, shell_word(python.native()));
  return folder;
}

bool is_found_as_python3(const fs::path& python) {
  const std::vector<fs::path> found = os::find_programs("python3");
  return !found.empty() && fs::equivalent(found[0], python) &&
         fs::equivalent(found[0].parent_path(), python.parent_path());
}

/// Empty if there is none, which matters only to a project that has kernels.
std::string kernel_compiler() try {
  const auto compiler = user_kernels::Compiler::find(Location::unknown());
  // Makefiles put Peano's folder first on PATH, and it has a `clang++` too.
  const std::vector<fs::path> found = os::find_programs(compiler.name());
  return found.empty() ? compiler.name() : found[0].string();
} catch (const Error&) {
  return "";
}

}  // namespace

std::map<std::string, std::string> make_environment(const Device& device, const fs::path& python) {
  const fs::path tree = make_install_tree();
  const fs::path xrt = installed_root() / "standins/xrt";
  for (const fs::path& folder : {tree, xrt}) {
    if (folder.native().find(':') != std::string::npos)
      reject(Location::unknown(), "'{}' cannot be on a search path, as it has a colon",
             folder.string());
  }
  const os::LockedFile lock(tree.parent_path());
  std::vector<std::string> commands = {tree / "bin"};
  if (!python.empty() && !is_found_as_python3(python))
    commands.push_back(offer_python(tree, python));

  std::map<std::string, std::string> variables = {
      {"IRONSAND_DEVICE", device.name()},
      {"IRONSAND_TOOLCHAIN", "1"},
      {"NPU2", device.architecture() == Architecture::aie2p ? "1" : "0"},
      {"MLIR_AIE_INSTALL_DIR", tree},
      {"PEANO_INSTALL_DIR", tree / "peano"},
      {"AIETOOLS_DIR", tree},
      {"XILINX_XRT", xrt},
      {"PATH", search_path("PATH", commands, {offer_host_compilers(tree)})},
      {"CMAKE_PREFIX_PATH", search_path("CMAKE_PREFIX_PATH", {xrt})},
      {"PKG_CONFIG_PATH", search_path("PKG_CONFIG_PATH", {xrt / "lib/pkgconfig"})},
      // Many projects name only /opt/xilinx/xrt.
      {"CPATH", search_path("CPATH", {xrt / "include"})},
      {"LIBRARY_PATH", search_path("LIBRARY_PATH", {xrt / "lib"})},
      {"LD_LIBRARY_PATH", search_path("LD_LIBRARY_PATH", {xrt / "lib"})},
  };
  // It is chosen now, because Makefiles give CXX other meanings.
  if (std::string compiler = kernel_compiler(); !compiler.empty())
    variables["IRONSAND_CXX"] = std::move(compiler);
  if (fs::exists("/opt/xilinx/xrt/include")) {
    report({Kind::invalid,
            Location::unknown(),
            "a host that names /opt/xilinx/xrt will be built against the XRT that is there",
            {{Location::unknown(), "make the project use $XILINX_XRT instead"}},
            Severity::warning});
  }
  return variables;
}

}  // namespace ironsand::toolchain
