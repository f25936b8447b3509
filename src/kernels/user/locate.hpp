#pragma once

// Findings inside a user's kernel start from an address in its code.
// This turns such an address into the line that the user wrote.

#include <cstdint>
#include <string>
#include <vector>

#include "ironsand/core/location.hpp"
#include "kernels/user/library.hpp"

namespace ironsand {

/// The user's own line at an address that was given to `CoreContext::observer`.
Location locate_kernel_code(const void* code);

namespace user_kernels {

/// For each offset in a library's file, the innermost line that is the user's, among the calls that
/// were inlined there. It is line 0 if there is none.
std::vector<SourceLine> users_lines(const fs::path& library,
                                    const std::vector<std::uint64_t>& offsets);

/// What the file has at that line now.
std::string text_of(const SourceLine& where);

}  // namespace user_kernels
}  // namespace ironsand
