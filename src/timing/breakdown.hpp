#pragma once

// A predicted time is of more use when one knows what it is spent on. A breakdown divides it among
// a few causes, each of which has its own cure.

#include <array>
#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::timing {

enum class Cause {
  dispatch,      ///< Starting the call, or reconfiguring the array for a step.
  ddr,           ///< Streams share the bandwidth of host memory.
  stream,        ///< One stream runs at its full rate.
  core,          ///< Kernels and traced code.
  sequence,      ///< The sequence issues transfers, or they start only after its waits.
  shallow_fifo,  ///< Too few buffers for a transfer and the work on it to overlap.
};
constexpr int cause_count = 6;

struct Breakdown {
  /// The call's predicted time.
  double nanoseconds = 0;
  /// By `Cause`: the parts of the chain of events that ends the call. They add up to its time.
  /// That of `shallow_fifo` is what one more buffer in each of `shallow_fifos` would save.
  std::array<double, cause_count> parts = {};
  Cause bottleneck = Cause::dispatch;

  /// The busiest core, and the kernel in which it spends most. `ir::none` for traced code.
  int core = ir::none;
  ir::KernelId kernel = ir::none;
  double core_busy_nanoseconds = 0;
  /// How many cores are at least half as busy as it.
  int busy_cores = 0;
  /// The sending channel of the busiest stream, and the fifo that it serves, if any.
  int channel = ir::none;
  ir::FifoId fifo = ir::none;
  double stream_busy_nanoseconds = 0;
  std::vector<ir::FifoId> shallow_fifos = {};

  std::int64_t ddr_bytes = 0;
  /// Bytes of `ddr_bytes` that lie in runs too short for the full bandwidth.
  std::int64_t scattered_ddr_bytes = 0;
  std::int64_t tasks = 0, waits = 0;

  /// Users' kernels that ran, have no stated cost, and made no `aie_api` call that could be
  /// counted. The prediction leaves out their time.
  std::vector<ir::KernelId> uncounted = {};
  /// The call was too irregular to simulation to its end, and the rest is scaled from its start.
  bool is_extrapolated = false;

  /// "Hawk Point", and its rates.
  std::string chip = {};
  double ddr_bytes_per_nanosecond = 0, stream_bytes_per_nanosecond = 0;

  double part(Cause cause) const { return parts[static_cast<int>(cause)]; }
};

}  // namespace ironsand::timing
