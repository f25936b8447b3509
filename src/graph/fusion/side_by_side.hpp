#pragma once

// Every fusion and packing starts from its members' own designs, laid side by side on one array.
// This file lays them out, and says which designs can be moved and which can run twice.

#include <string>
#include <vector>

#include "design/ir.hpp"
#include "ironsand/design/program.hpp"

namespace ironsand::fusion {

/// How much of the device a design takes.
struct Footprint {
  int cores = 0;
  /// The shims' channels into the array, and out of it.
  int inputs = 0, outputs = 0;

  Footprint operator+(const Footprint& other) const {
    return {cores + other.cores, inputs + other.inputs, outputs + other.outputs};
  }
  bool operator==(const Footprint&) const = default;
  bool is_within(const Footprint& room) const {
    return cores <= room.cores && inputs <= room.inputs && outputs <= room.outputs;
  }
  /// The fewest columns that have this much.
  int columns() const;
};

Footprint footprint_of(const ir::Design& design);
Footprint room_on(const Device& device);

/// Throws unless the design is all workers and fifos, which can lie anywhere on the array.
void require_movable(const ir::Design& design, const std::string& name);

/// Throws unless a second call would find the design as a load leaves it.
void require_repeatable(const ir::Design& design, const std::string& name);

/// Throws what the device's compiler would refuse. Warnings are left to whoever loads the design.
/// Returns its tiles as they are placed.
std::vector<ir::Tile> require_fit(const ir::Design& design);

struct Part {
  Design design;
  /// Of its operator.
  std::string name;
  /// False for one whose code will move into another's cores.
  bool keeps_cores = true;
};

struct SideBySide {
  /// It has no sequence yet.
  ir::Design design;
  /// Each part's own, in the ids of `design`.
  std::vector<ir::Body> sequences;
};

/// A part keeps the shape in which it pinned its cores if there is room for that anywhere, and is
/// left to the placer otherwise. The names of part 2 of a GEMV start with "GEMV2_".
SideBySide lay_side_by_side(const std::vector<Part>& parts, const std::string& name);

}  // namespace ironsand::fusion
