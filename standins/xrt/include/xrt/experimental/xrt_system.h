#pragma once

namespace xrt::system {

/// How many devices there are, which is one.
unsigned enumerate_devices();

}  // namespace xrt::system
