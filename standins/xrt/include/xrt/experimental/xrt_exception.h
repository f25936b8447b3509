#pragma once

/// @file
/// The base class of XRT's own exceptions.

#include <exception>

namespace xrt {

/// Exists so that hosts which catch it still compile. This library never throws it: it throws
/// classes derived from `std::runtime_error`, and `command_error`.
class exception : public std::exception {};

}  // namespace xrt
