#pragma once

#include <string>

#include "ironsand/design/module.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand {

struct MlirOptions {
  /// Gives every tile the position that Ironsand's placer chose, instead of leaving requests open.
  bool pin_placement = false;
  /// Starts the sequence by loading the device's configuration, as a full ELF does.
  bool reload_each_call = false;
  /// Adds each operation's line as a `loc`, so that findings in the text point at its generator.
  bool locations = false;
};

/// The design in the `aie` dialect of MLIR, as mlir-aie's compiler takes it.
std::string to_mlir(const Design& design, const MlirOptions& options = {});
std::string to_mlir(const Module& module, const MlirOptions& options = {});

}  // namespace ironsand
