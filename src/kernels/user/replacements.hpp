#pragma once

// Some library functions would let a kernel end or damage the program that runs it.
// A kernel's library gets its own versions of those that it calls.

#include <string>
#include <string_view>
#include <vector>

namespace ironsand::user_kernels {

/// The C++ that defines them, for a library that uses these symbols and does not define them.
std::string replacement_source(const std::vector<std::string_view>& undefined);

}  // namespace ironsand::user_kernels
