#pragma once

/// @file
/// Writes a design as MLIR text, which AMD's mlir-aie compiles for a real NPU.

#include <string>

#include "ironsand/design/module.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand {

/// What `to_mlir` adds to the text beyond the design as it was written.
struct MlirOptions {
  /// Gives every tile the position that Ironsand's placer chose, instead of leaving requests open.
  bool pin_placement = false;
  /// Starts the sequence by loading the device's configuration, as a full ELF does.
  bool reload_each_call = false;
  /// Adds each operation's line as a `loc`, so that findings in the text point at its generator.
  bool locations = false;
};

/// Returns the design in the `aie` dialect of MLIR, as mlir-aie's compiler takes it.
std::string to_mlir(const Design& design, const MlirOptions& options = {});
/// Returns one MLIR module that holds every configuration of `module`, with all their sequences.
std::string to_mlir(const Module& module, const MlirOptions& options = {});

}  // namespace ironsand
