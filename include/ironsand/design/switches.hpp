#pragma once

// The level below flows: what one tile's stream switch connects.

#include <string>
#include <vector>

#include "ironsand/design/program.hpp"

namespace ironsand {

/// What `Program::set_switch` takes. A stream that leaves one switch by North 1 enters the next by
/// South 1, and so on.
///
///     program.set_switch(Tile(0, 1), {.connections = {{{"South", 1}, {"North", 1}}}});
struct SwitchSettings {
  /// The bundle is "DMA", "Core", "North", "South", "East", "West", "Trace" or "TileControl".
  struct Port {
    std::string bundle;
    int channel = 0;
  };
  /// Carries all that enters by `source`. Several from one source make a broadcast.
  struct Connection {
    Port source, target;
    Location where = Location::unknown();
  };
  /// One of the switch's six arbiters, and one of its four selections.
  struct Choice {
    int arbiter = 0, selection = 0;
  };
  /// A packet gets the choice of its port's first rule whose value equals its id under the mask. A
  /// port has at most four rules.
  struct Rule {
    Port source;
    int mask = 0, value = 0;
    Choice choice = {};
    Location where = Location::unknown();
  };
  /// A port that takes the packets with any of these choices, which must be of one arbiter.
  struct Output {
    Port target;
    std::vector<Choice> choices;
    bool keep_header = false;
    Location where = Location::unknown();
  };

  /// Sets the multiplexer between a shim's DMA and its switch, and not the switch itself.
  bool is_multiplexer = false;
  std::vector<Connection> connections = {};
  std::vector<Rule> rules = {};
  std::vector<Output> outputs = {};
};

}  // namespace ironsand
