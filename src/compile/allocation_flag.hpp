#pragma once

// The device's compiler takes a flag, `--alloc-scheme`, for the tiles that name no scheme of their
// own. This writes it into the design, so that everything made of the design sees it.

#include <string_view>

#include "ironsand/design/program.hpp"

namespace ironsand {

Design with_allocation_scheme(const Design& design, std::string_view name, Location where = {});

}  // namespace ironsand
