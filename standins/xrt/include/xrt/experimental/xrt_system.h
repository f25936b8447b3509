#pragma once

/// @file
/// Asks XRT which devices the machine has.

namespace xrt::system {

/// Returns 1, since there is always exactly one virtual NPU.
unsigned enumerate_devices();

}  // namespace xrt::system
