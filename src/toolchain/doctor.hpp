#pragma once

// What `ironsand doctor` says about the compiler, the processor and the cache.
// Each fact is asked of the code that makes the choice when a design runs.

#include <string>
#include <vector>

namespace ironsand::toolchain {

/// One line of the report.
struct SetupCheck {
  std::string topic;
  std::string found;
  /// What to do about it. Empty if all is well.
  std::string advice = {};
  /// Whether some programs cannot run until the advice is followed.
  bool is_problem = false;
};

/// Also builds a small kernel, to see that the compiler works.
std::vector<SetupCheck> check_setup();

}  // namespace ironsand::toolchain
