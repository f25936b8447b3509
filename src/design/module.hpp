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

}  // namespace ironsand::ir
