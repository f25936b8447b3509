#pragma once

/// @file
/// The settings of one tile's stream switch, for a design that routes its own streams in place of
/// using flows.

#include <string>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// What one switch connects, as `Program::set_switch` takes it. A stream that leaves one switch by
/// North 1 enters the next by South 1, and so on.
///
///     program.set_switch(Tile(0, 1), {.connections = {{{"South", 1}, {"North", 1}}}});
struct SwitchSettings {
  /// One input or output of the switch.
  struct Port {
    /// The group of wires: "DMA", "Core", "North", "South", "East", "West", "Trace" or
    /// "TileControl".
    std::string bundle;
    /// The number of the port within that group, from 0.
    int channel = 0;
  };
  /// Carries everything from one input to one output. Several from one input make a broadcast.
  struct Connection {
    /// The port by which the stream enters.
    Port source;
    /// The port by which the stream leaves.
    Port target;
    /// The line that messages point at. By default it is that of `set_switch`.
    Location where = Location::unknown();
  };
  /// A path for packets through the switch. Rules send packets onto a path, and outputs take them
  /// from it.
  struct Choice {
    /// Which of the switch's six arbiters the packets take turns at, from 0.
    int arbiter = 0;
    /// Which of that arbiter's four selections they use, from 0.
    int selection = 0;
  };
  /// Picks a path for packets by their id. A packet follows the first rule of its port whose
  /// `value` equals its id in the bits of `mask`. A port has at most four rules.
  struct Rule {
    /// The port by which the packets enter.
    Port source;
    /// The bits of the id that the rule looks at.
    int mask = 0;
    /// What those bits must be.
    int value = 0;
    /// The path that matching packets take.
    Choice choice = {};
    /// The line that messages point at. By default it is that of `set_switch`.
    Location where = Location::unknown();
  };
  /// Says which packets leave the switch by one port.
  struct Output {
    /// The port by which they leave.
    Port target;
    /// The paths that it takes packets from, which must all be of one arbiter.
    std::vector<Choice> choices;
    /// Passes each packet's header word on to the receiver.
    bool keep_header = false;
    /// The line that messages point at. By default it is that of `set_switch`.
    Location where = Location::unknown();
  };

  /// Sets the multiplexer between a shim's DMA and its switch, and not the switch itself.
  bool is_multiplexer = false;
  /// The fixed paths, for streams that are not packets.
  std::vector<Connection> connections = {};
  /// How the packets that enter are sorted onto paths.
  std::vector<Rule> rules = {};
  /// Where the packets on each path leave.
  std::vector<Output> outputs = {};
};

}  // namespace ironsand
