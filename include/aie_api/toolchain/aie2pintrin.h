#pragma once

/// @file
/// Stands in for the header in which the device's compiler declares NPU2's intrinsics. It includes
/// the whole kernel API.

#include "../aie.hpp"
