#pragma once

#include "ironsand/device/options.hpp"  // IWYU pragma: export
