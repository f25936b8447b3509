#pragma once

// Many deadlocks end at a channel that has nothing left to do, such as a fill that sent too little.
// This says why the channel is idle, in terms of the user's fifos and transfers.

#include <string>
#include <vector>

#include "machine/state.hpp"

namespace ironsand::machine {

/// The root of a deadlock, with its cure.
struct RootCause {
  Location where;
  std::string message;
  std::vector<Note> advice = {};
  Kind kind = Kind::deadlock;
};

/// The line to name for a channel.
Location line_of_channel(const Image& image, const MachineState& state, int channel);

RootCause explain_idle_channel(const Image& image, const MachineState& state, int channel);

}  // namespace ironsand::machine
