#pragma once

// Reads what the compiler wrote: its errors, the warnings that `aie_api` raises, and the files
// read. Each message is put at the user's own line, even if it arose deep inside a header.

#include <string>
#include <vector>

#include "ironsand/design/kernel.hpp"
#include "kernels/user/compiler.hpp"

namespace ironsand::user_kernels {

/// The prerequisites of a Makefile rule, as a compiler writes one.
std::vector<fs::path> parse_depfile(std::string_view text);

/// Throws `[kernel]` at the first error.
[[noreturn]] void explain_failure(const Kernel& kernel, const Compiler& compiler,
                                  const std::string& output);
/// The user's line nearest to the first error.
SourceLine line_of_first_error(const std::string& output);

/// The calls that `aie_api` has marked, because the device's own headers refuse them.
std::vector<Finding> header_findings(const std::string& output);

}  // namespace ironsand::user_kernels
