#pragma once

// The commands that stand in for AMD's tools. Each takes the words after its name, and throws an
// `Error` if it fails.

#include <string>
#include <string_view>
#include <vector>

namespace ironsand::toolchain {

using CommandLine = std::vector<std::string>;

/// Runs the command that the first word names, prints what it throws, and returns its exit status.
int run_command(const CommandLine& words);

void aiecc(const CommandLine& words);
void aie_opt(const CommandLine& words);
void aie_translate(const CommandLine& words);
/// `clang` takes a file that ends in `.c` for C, and `clang++` does not.
void peano(const CommandLine& words, bool is_cxx);
void chess(const CommandLine& words);
void xrt_smi(const CommandLine& words);
/// Passes the words to the host's own program of that name, such as `llvm-objcopy`.
void run_host_tool(std::string_view name, const CommandLine& words);

}  // namespace ironsand::toolchain
