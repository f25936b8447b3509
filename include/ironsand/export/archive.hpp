#pragma once

/// @file
/// Another path for `<ironsand/design/file.hpp>`, which existing programs include.

#include "ironsand/design/file.hpp"  // IWYU pragma: export
