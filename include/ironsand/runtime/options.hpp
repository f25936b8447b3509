#pragma once

/// @file
/// Another path for `<ironsand/device/options.hpp>`, which existing programs include.

#include "ironsand/device/options.hpp"  // IWYU pragma: export
