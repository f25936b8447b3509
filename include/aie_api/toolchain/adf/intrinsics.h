#pragma once

/// @file
/// Stands in for a header of AMD's that some kernels include for the intrinsics. It includes the
/// whole kernel API.

#include "../../aie.hpp"
