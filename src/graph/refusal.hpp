#pragma once

// The tuner and the graph passes try settings that an operator or the device may refuse. This turns
// such a refusal into a sentence, whichever language the operator is written in.

#include <functional>
#include <string>

namespace ironsand {

/// A base of what an operator written in another language throws to refuse a setting.
struct ForeignRefusal {
  std::string reason;
};

/// Runs `action`, and returns why the operator or the device refused it, if either did.
std::string refusal_of(const std::function<void()>& action);

}  // namespace ironsand
