#pragma once

// The report knows what moved and when, and never the values. A watch that has kept some gives
// them to it in this form.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::reporting {

struct FifoContents {
  std::int64_t count, dropped;
  /// A few objects as text, each with its number.
  std::vector<std::pair<std::int64_t, std::string>> objects = {};
};

/// Gives nothing for a fifo whose objects were not kept.
using FindContents = std::function<std::optional<FifoContents>(const ir::Fifo&)>;

}  // namespace ironsand::reporting
