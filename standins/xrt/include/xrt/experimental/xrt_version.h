#pragma once

#include "../detail/version.h"

/// The release of XRT whose interface the library has.
namespace xrt::version {

/// As `XRT_VERSION_CODE`.
unsigned code();
unsigned major();
unsigned minor();
unsigned patch();

}  // namespace xrt::version
