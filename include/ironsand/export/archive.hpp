#pragma once

#include "ironsand/design/file.hpp"  // IWYU pragma: export
