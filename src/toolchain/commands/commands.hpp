#pragma once

// The commands that stand in for AMD's tools. Each takes the words after its name, and throws an
// `Error` if it fails.

#include <string>
#include <string_view>
#include <vector>

namespace ironsand::toolchain {

using Words = std::vector<std::string>;

/// Runs the command that the first word names, prints what it throws, and returns its exit status.
int run_command(const Words& words);

void xrt_smi(const Words& words);
/// Passes the words to the host's own program of that name, such as `llvm-objcopy`.
void run_host_tool(std::string_view name, const Words& words);

}  // namespace ironsand::toolchain
