#pragma once

// A bundle is built for the device with `make`. This header writes the rules for one of its
// designs.

#include <string>
#include <vector>

#include "bundle/object.hpp"

namespace ironsand::bundle {

/// The rules that build `build/<name>` from `designs/<name>`. They use shipped/toolchain.mk.
std::string design_rules(const std::string& name, const ir::Design& design,
                         const std::vector<Object>& objects,
                         const std::vector<std::string>& compiler_flags);

}  // namespace ironsand::bundle
