#pragma once

// The paths that the device's compiler gives to packet flows. It routes them together with the
// circuits, one port at a time, and lets only senders that have a receiver in common share a wire.

#include <cstdint>
#include <map>
#include <optional>

#include "compile/switch_graph.hpp"
#include "design/ir.hpp"

namespace ironsand {

/// One bit for each of the 32 packet ids.
using PacketIds = std::uint32_t;

/// The packets that enter a switch by one port.
struct PortTraffic {
  /// For each output node, the ids that leave by it.
  std::map<int, PacketIds> ids_by_output;
  /// One of the flows that pass here.
  const ir::Flow* flow = nullptr;
};

/// By input node of `SwitchGraph`. Empty if that compiler would give up on routing the design.
std::optional<std::map<int, PortTraffic>> packet_traffic(const ir::Design& design);

/// The most ids that could meet at one port, whatever the paths.
int most_ids_that_can_meet(const ir::Design& design);

}  // namespace ironsand
