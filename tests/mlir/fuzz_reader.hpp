#pragma once

// This is what both the seeded fuzz test and libFuzzer do with a text. A crash is a fault, and so
// is any exception but Ironsand's own.

#include <optional>
#include <string_view>

#include "compile/image.hpp"
#include "ironsand/design/read_mlir.hpp"
#include "ironsand/export/mlir.hpp"

namespace ironsand::testing {

/// Returns whether the text was read.
inline bool fuzz_reader(std::string_view text) {
  std::optional<Module> module;
  try {
    module = read_mlir(text);
    to_mlir(*module);
    for (const std::string& device : module->devices()) {
      for (const std::string& sequence : module->sequences(device))
        compile(module->design(device, sequence).ir());
    }
  } catch (const Error&) {
    return module.has_value();
  }
  return true;
}

}  // namespace ironsand::testing
