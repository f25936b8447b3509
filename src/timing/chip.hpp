#pragma once

// The timing model has one table of speeds for each processor. Some are fitted to published
// measurements, and docs/timing.md gives the source of each.

#include <string_view>

#include "ironsand/device/device.hpp"
#include "ironsand/device/options.hpp"

namespace ironsand::timing {

struct ChipTable {
  std::string_view name;
  Architecture architecture;

  // Fitted to whole calls by bench/calibration.
  double gigahertz;
  /// From the host's call to the sequence's first instruction, and back from its last.
  double dispatch_nanoseconds;
  /// Reads and writes together.
  double ddr_bytes_per_nanosecond;
  /// What each run of consecutive bytes in host memory costs besides its own.
  double ddr_run_bytes;
  /// For the sequence to write one descriptor and queue it, or to take a token.
  double task_nanoseconds;
  /// Cycles of a built-in kernel for each one that its operations need.
  double kernel_factor;

  // Documented, or measured on their own.
  double stream_bytes_per_cycle;
  /// Of a matrix product, for each byte of C that it loads and stores again.
  double product_cycles_per_sum_byte;
  /// Its graphs need a dispatch for each step.
  bool dispatches_each_step;
  double register_write_cycles = 112;
  double ddr_read_cycles = 747, ddr_write_cycles = 171;
  double reconfigure_nanoseconds = 40e3, reconfigure_column_nanoseconds = 7e3;

  // Estimated.
  double descriptor_cycles = 8, lock_cycles = 8, call_cycles = 16;

  double stream_bytes_per_nanosecond() const { return stream_bytes_per_cycle * gigahertz; }
};

const ChipTable& chip_table(Chip chosen, Architecture architecture);

}  // namespace ironsand::timing
