#pragma once

// Simulates a recorded call in predicted time. Locks, descriptors and streams act as in the
// Machine, but take time, and no data moves.

#include <memory>
#include <span>
#include <vector>

#include "timing/clock.hpp"
#include "timing/core_model.hpp"
#include "timing/drawing.hpp"

namespace ironsand::timing {

/// An image on a chip.
struct Model {
  Model(std::shared_ptr<const Image> image, std::vector<std::vector<KernelTraits>> traits,
        const ChipTable& chip);

  std::shared_ptr<const Image> image;
  std::vector<std::vector<KernelTraits>> traits;
  ChipTable chip;
  std::vector<CoreModel> cores;
};

struct SimulationRequest {
  /// As the Machine does, the sequence sets a lock only once nothing else can move.
  bool settles = false;
  /// Locks that start with a unit more, as if their fifos had another buffer.
  std::span<const ir::LockId> raised = {};
  Drawing* drawing = nullptr;
  /// Lets the array run on after the sequence has ended, as the Machine does.
  bool runs_on = false;
};

struct Simulated {
  /// When the sequence ended, or else when the last process stopped.
  Moment end;
  bool has_ended = false;
  std::int64_t ddr_bytes = 0, scattered_ddr_bytes = 0;
  std::int64_t waits = 0;
  std::vector<ir::KernelId> uncounted = {};
  /// By channel.
  std::vector<std::int64_t> bytes_moved = {};
  /// The first task that found its channel's queue full, or null.
  const ChannelOperation* overflowing_task = nullptr;
};

Simulated simulate(const Model& model, const machine::CallRecord& record,
                   const SimulationRequest& request);

}  // namespace ironsand::timing
