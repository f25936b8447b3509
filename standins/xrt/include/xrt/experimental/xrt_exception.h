#pragma once

#include <exception>

namespace xrt {

/// For hosts that catch it. This library throws kinds of `std::runtime_error`, and `command_error`.
class exception : public std::exception {};

}  // namespace xrt
