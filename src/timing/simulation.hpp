#pragma once

// Plays a recorded call again in predicted time. Locks, descriptors and streams act as in the
// Machine, but take time, and no data moves.

#include <memory>
#include <span>
#include <vector>

#include "timing/clock.hpp"
#include "timing/drawing.hpp"
#include "timing/script.hpp"

namespace ironsand::timing {

/// An image on a chip.
struct Model {
  Model(std::shared_ptr<const Image> image, std::vector<std::vector<KernelTraits>> traits,
        const ChipTable& chip);

  std::shared_ptr<const Image> image;
  std::vector<std::vector<KernelTraits>> traits;
  ChipTable chip;
  std::vector<Script> scripts;
};

struct ReplayRequest {
  /// As the Machine does, the sequence sets a lock only once nothing else can move.
  bool settles = false;
  /// Locks that start with a unit more, as if their fifos had another buffer.
  std::span<const ir::LockId> raised = {};
  Drawing* drawing = nullptr;
};

struct Replayed {
  /// When the sequence ended, or else when the last party stopped.
  Moment end;
  bool has_ended = false;
  std::int64_t ddr_bytes = 0, scattered_ddr_bytes = 0;
  std::int64_t waits = 0;
  std::vector<ir::KernelId> uncounted = {};
};

Replayed replay(const Model& model, const machine::CallRecord& record,
                const ReplayRequest& request);

}  // namespace ironsand::timing
