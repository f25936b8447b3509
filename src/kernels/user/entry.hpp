#pragma once

// Writes a small source that is linked with each kernel's object. It has an entry point of one
// fixed type for each function, so the compiler applies the calling convention and nothing here
// knows it.

#include <string>

#include "kernels/user/compiler.hpp"
#include "kernels/user/elf.hpp"
#include "kernels/user/library.hpp"

namespace ironsand::user_kernels {

/// The symbol of a function's entry point. That takes an array with a 64-bit word for each
/// parameter, whose low bytes are the argument.
std::string entry_symbol(const std::string& function);

/// Also has a stand-in for each function that the objects call and that would end the process.
std::string entry_source(const Unit& unit, const Library& library,
                         const std::vector<ElfFile>& objects);

}  // namespace ironsand::user_kernels
