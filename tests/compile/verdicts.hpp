#pragma once

// What the tests of the device compiler's verdicts share.

#include <string>

#include "compile/image.hpp"
#include "support/designs.hpp"

namespace ironsand::testing {

/// The texts of a design's warnings. It is empty for a design that the device's compiler accepts.
inline std::string warnings_of(const Design& design) {
  const auto image = compile(design.ir());
  std::string text;
  for (const Diagnostic& warning : image->warnings) text += warning.text();
  return text;
}

}  // namespace ironsand::testing
