#pragma once

// A core's bytecode as the simulation reads it. Only the instructions at which time or order can
// change are kept, with the cycles of all the others between them.

#include <vector>

#include "machine/machine.hpp"
#include "timing/kernel_costs.hpp"

namespace ironsand::timing {

struct CoreModel {
  CoreModel(const Image& image, int core, const std::vector<KernelTraits>& traits,
            const ChipTable& chip);

  /// The run of plain arithmetic that starts at an instruction.
  struct Segment {
    /// The first instruction that the simulation must do itself.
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
  std::vector<Segment> segments;
  std::vector<Loop> loops;
  /// As `Bytecode::calls`.
  std::vector<Call> calls;

 private:
  double heaviest_pass_ = 0, heaviest_vector_pass_ = 0, largest_per_counted_ = 0;
};

}  // namespace ironsand::timing
