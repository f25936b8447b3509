#pragma once

/// @file
/// Stands in for the header in which the device's compiler declares NPU2's streams and cascades.

#include "../../ports.hpp"
