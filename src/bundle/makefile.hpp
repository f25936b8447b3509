#pragma once

#include <string>
#include <vector>

#include "bundle/object.hpp"

namespace ironsand::bundle {

/// The rules that build `build/<name>` from `designs/<name>`. They use shipped/toolchain.mk.
std::string design_rules(const std::string& name, const ir::Design& design,
                         const std::vector<Object>& objects,
                         const std::vector<std::string>& compiler_flags);

}  // namespace ironsand::bundle
