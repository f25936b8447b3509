#pragma once

/// @file
/// Asks at run time which release of XRT the library stands in for.

#include "../detail/version.h"

/// The release of XRT whose interface the library has.
namespace xrt::version {

/// Returns the release packed into one number, as `XRT_VERSION` packs it.
unsigned code();
/// Returns the first of the release's three numbers.
unsigned major();
/// Returns the second of the release's three numbers.
unsigned minor();
/// Returns the third of the release's three numbers, which is always 0.
unsigned patch();

}  // namespace xrt::version
