#pragma once

// Projects expect an installation of mlir-aie, with Peano and XRT beside it. This makes a folder of
// that shape in the user's cache, out of short scripts and links to what the package installed.

#include <filesystem>
#include <string>
#include <string_view>

namespace ironsand::toolchain {

namespace fs = std::filesystem;

/// The folder that Ironsand is installed in, which has `lib`, `include` and `standins`.
fs::path installed_root();

/// Makes the tree, or mends it, and returns its root. It is the user's own, because programs copy
/// their kernels into it.
fs::path make_install_tree();

/// Makes `path` a script that runs `command` with the script's arguments after it.
void write_launcher(const fs::path& path, std::string_view command);
/// The text as one word of a shell's command.
std::string shell_word(std::string_view text);

}  // namespace ironsand::toolchain
