#include "toolchain/install_tree.hpp"

#include "core/fail.hpp"
#include "core/write_file.hpp"
#include "kernels/user/files.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace ironsand::toolchain {
namespace {

fs::path users_cache() {
  if (const fs::path chosen = os::environment("IRONSAND_CACHE"); !chosen.empty())
    return fs::absolute(chosen).lexically_normal();
  if (const fs::path xdg = os::environment("XDG_CACHE_HOME"); xdg.is_absolute())
    return xdg / "ironsand";
  const fs::path home = os::environment("HOME");
  if (home.empty())
    reject(Location::unknown(), "HOME is not set; set IRONSAND_CACHE to a folder of your own");
  return home / ".cache/ironsand";
}

void write_script(const fs::path& path, const std::string& text) {
  if (os::read_file(path) == text && os::is_executable(path)) return;
  fs::create_directories(path.parent_path());
  write_file(path, [&](std::ostream& out) { out << text; }, Location::unknown());
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
}

void make_link(const fs::path& path, const fs::path& target) {
  if (fs::exists(fs::symlink_status(path))) return;
  fs::create_directories(path.parent_path());
  fs::create_symlink(target, path);
}

void add_commands(const fs::path& tree) {
  const std::string program =
      shell_word((installed_root() / "standins/bin/ironsand-tools").native());
  for (const char* name : {"aiecc", "aie-opt", "aie-translate", "xchesscc_wrapper", "xrt-smi",
                           "llvm-objcopy", "aiebu-asm", "xclbinutil", "bootgen"}) {
    write_launcher(tree / "bin" / name, fmt::format("{} {}", program, name));
  }
  for (const char* name :
       {"clang", "clang++", "llc", "ld.lld", "llvm-link", "llvm-objcopy", "llvm-ar", "llvm-nm"}) {
    write_launcher(tree / "peano/bin" / name, fmt::format("{} {}", program, name));
  }
  write_script(tree / "bin/aiecc.py", R"(#!/bin/sh
''':'
exec "$(dirname "$0")/aiecc" "$@"
'''
# A shell stops at the `exec` above. To Python, which some projects run this with, it is a string.
import os
import sys

aiecc = os.path.join(os.path.dirname(os.path.abspath(__file__)), "aiecc")
os.execv(aiecc, [aiecc, *sys.argv[1:]])
)");
}

void add_headers(const fs::path& tree) {
  const fs::path installed = installed_root();
  const fs::path kernel_headers = installed / "include/aie_api/toolchain";
  for (const char* folder : {"lib", "include/aie_api", "include/ironsand"})
    make_link(tree / folder, installed / folder);
  make_link(tree / "runtime_lib", installed / "standins/runtime_lib");
  for (const char* architecture : {"AIE2", "AIE2P"})
    make_link(tree / "aie_runtime_lib" / architecture, kernel_headers);
  for (const char* folder : {"aie2", "aie2p", "generic"})
    fs::create_directories(tree / "include/aie_kernels" / folder);
  make_link(tree / "include/aie_kernels/aie_kernel_utils.h", kernel_headers / "aie_kernel_utils.h");
}

}  // namespace

fs::path installed_root() { return user_kernels::header_directory().parent_path(); }

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return word + "'";
}

void write_launcher(const fs::path& path, std::string_view command) {
  write_script(path, fmt::format("#!/bin/sh\nexec {} \"$@\"\n", command));
}

fs::path make_install_tree() {
  const fs::path trees = users_cache() / "toolchain";
  fs::path tree = trees / user_kernels::digest_of(installed_root().native()).substr(0, 8);
  try {
    fs::create_directories(trees.parent_path());
    os::make_private_folder(trees);
    // Whoever can write here chooses the commands that the user runs.
    if (!os::belongs_to_this_user(trees))
      throw std::system_error(std::make_error_code(std::errc::permission_denied));
    const os::LockedFile lock(trees);
    add_commands(tree);
    add_headers(tree);
  } catch (const std::system_error& error) {
    reject(Location::unknown(),
           "cannot make the install tree in '{}': {}; set IRONSAND_CACHE to a folder of your own",
           trees.string(), error.code().message());
  }
  return tree;
}

}  // namespace ironsand::toolchain
