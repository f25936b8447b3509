#pragma once

// A core's bytecode as the replay reads it: only the instructions at which time or order can
// change, with the cycles of all the others between them.

#include <vector>

#include "machine/machine.hpp"
#include "timing/kernel_costs.hpp"

namespace ironsand::timing {

struct Script {
  Script(const Image& image, int core, const std::vector<KernelTraits>& traits,
         const ChipTable& chip);

  /// What comes of going on from an instruction.
  struct Stretch {
    /// The first instruction that the replay must do itself.
    int stop = 0;
    double cycles = 0;
  };
  struct Loop {
    /// Negative if a note says.
    std::int64_t passes = -1;
    /// For a loop of arithmetic alone; else negative.
    double pass_cycles = -1;
  };
  struct Call {
    ir::KernelId kernel;
    KernelTraits traits;
    KernelCost cost;
  };

  /// No less than the core's work in a call with these totals.
  double most_cycles(const machine::CoreTotals& totals) const;

  /// By instruction. A loop's entry is at its first.
  std::vector<Stretch> stretches;
  std::vector<Loop> loops;
  /// As `Bytecode::calls`.
  std::vector<Call> calls;

 private:
  double heaviest_pass_ = 0, heaviest_lane_pass_ = 0, largest_per_counted_ = 0;
};

}  // namespace ironsand::timing
