#pragma once

// A design has one device and one sequence, but MLIR text may hold several of each. A module keeps
// them all, so that a host can choose among them and one sequence can load another device.

#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::ir {

struct Sequence {
  std::string name;
  Body body;
  Location where = Location::unknown();
};

/// What one `aie.device` sets up, and the sequences that can be run on it.
struct Configuration {
  /// Its own sequence is empty.
  Design design;
  std::vector<Sequence> sequences = {};
};

struct Module {
  std::vector<Configuration> devices;
};

/// Whether the sequence loads a device or runs another sequence.
bool reconfigures(const Body& sequence);

/// Gives every device all the scratchpad parameters that any has, in one order. Throws if two of
/// one name differ, or if one is both read by a worker and an offset.
void share_scratchpad(Module& module);

/// `verify_ir` for each device and sequence.
void verify_module(const Module& module);

}  // namespace ironsand::ir
