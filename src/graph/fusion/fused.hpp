#pragma once

// A fusion is itself an operator, whose design is made from those of its members. So it is loaded,
// run, timed and exported as any other, and works for operators that users wrote too.

#include <cstdint>
#include <optional>
#include <vector>

#include "ironsand/graph/fusion.hpp"

namespace ironsand::fusion {

/// An operator that is resolved, with its design.
struct Member {
  Operator op;
  Design design;

  bool operator==(const Member& other) const { return op == other.op; }
};

/// All that decides a fusion's design. The fusion takes `tensors` tensors, and then its values.
struct Wiring {
  /// What a member's operand is when it lies on the `index`th edge.
  static int edge(int index) { return -1 - index; }

  FusionKind kind;
  std::vector<Member> members = {};
  /// For each of a member's arguments: its position among the fusion's, or an `edge`.
  std::vector<std::vector<int>> arguments = {};
  int tensors = 0, edges = 0;
  /// For each of the fusion's values, the number that every call gives, if there is one.
  std::vector<std::optional<std::int64_t>> values = {};

  bool operator==(const Wiring&) const = default;
};

/// Throws if the members cannot be joined like that. The design may not fit the device.
Design fused_design(const Wiring& wiring);
/// The resolved operator that runs that design.
Operator fused_operator(const Wiring& wiring, const Design& design);

/// What one member of a packing runs.
struct PackedDesign {
  /// The configuration with the cores of all members, and this member's sequence.
  Design whole;
  /// Only this member's part of it. The others wait for their input throughout, so this gives the
  /// same results and the same predicted time, and costs the host no more than an unpacked step.
  Design part;
};

/// One for each member. Throws if they cannot share a configuration.
std::vector<PackedDesign> packed_designs(const std::vector<Member>& members);
/// The resolved operator that stands for `member`, and runs `design` in place of its own.
Operator packed_operator(const Operator& member, const Design& design);

}  // namespace ironsand::fusion
