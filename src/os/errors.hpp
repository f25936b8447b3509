#pragma once

// How the functions of this layer report a system call that failed.
// They know nothing of diagnostics, so they throw the standard exception.

#include <cerrno>
#include <system_error>

namespace ironsand::os {

[[noreturn]] inline void throw_system_error(int number = errno) {
  throw std::system_error(number, std::generic_category());
}

}  // namespace ironsand::os
