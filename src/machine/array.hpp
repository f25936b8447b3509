#pragma once

// The array of tiles with a design on it: its cores, channels and streams, connected to each other.
// That is all of the Machine but the sequencer, which drives it.

#include <deque>
#include <vector>

#include "machine/core/core.hpp"
#include "machine/dma/stream.hpp"
#include "machine/schedule/scheduler.hpp"
#include "machine/state.hpp"

namespace ironsand::machine {

struct TileArray {
  TileArray(const Image& image, std::byte* memory, std::vector<std::vector<LinkedKernel>> kernels,
            const Options& options);
  /// Loads the design: sets locks and initial values, and starts the chains and the cores.
  void load();
  /// Only while no thread runs the array.
  MachineState state() const;
  /// Such a kernel may use any plain lock within its reach.
  bool has_blocking_kernel() const;

  Stream& stream_of(const DmaChannel& channel) { return streams[channel.image.stream]; }
  const Stream& stream_of(const DmaChannel& channel) const { return streams[channel.image.stream]; }

  Hardware hardware;
  Scheduler scheduler;
  std::deque<DmaChannel> channels;
  std::deque<Stream> streams;
  std::deque<Core> cores;
  std::deque<CascadeLink> cascades;
  /// Empty when the machine sanitizes, which makes every copy.
  std::deque<AliasSlot> alias_slots;
};

}  // namespace ironsand::machine
