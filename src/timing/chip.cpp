#include "timing/chip.hpp"

namespace ironsand::timing {
namespace {

constexpr ChipTable phoenix = {.name = "Phoenix",
                               .architecture = Architecture::aie2,
                               .gigahertz = 1.0,
                               .dispatch_nanoseconds = 265e3,
                               .ddr_bytes_per_nanosecond = 17.1,
                               .ddr_run_bytes = 24,
                               .task_nanoseconds = 1440,
                               .kernel_factor = 1.4,
                               .stream_bytes_per_cycle = 4,
                               .product_cycles_per_sum_byte = 0.07,
                               .dispatches_each_step = true};

constexpr ChipTable hawk_point = {.name = "Hawk Point",
                                  .architecture = Architecture::aie2,
                                  .gigahertz = 1.37,
                                  .dispatch_nanoseconds = 127e3,
                                  .ddr_bytes_per_nanosecond = 31.7,
                                  .ddr_run_bytes = 24,
                                  .task_nanoseconds = 1440,
                                  .kernel_factor = 1.4,
                                  .stream_bytes_per_cycle = 4,
                                  .product_cycles_per_sum_byte = 0.07,
                                  .dispatches_each_step = true};

constexpr ChipTable krackan = {.name = "Krackan",
                               .architecture = Architecture::aie2p,
                               .gigahertz = 1.8,
                               .dispatch_nanoseconds = 151e3,
                               .ddr_bytes_per_nanosecond = 58.8,
                               .ddr_run_bytes = 24,
                               .task_nanoseconds = 1440,
                               .kernel_factor = 1.4,
                               .stream_bytes_per_cycle = 8,
                               .product_cycles_per_sum_byte = 0.046,
                               .dispatches_each_step = false};

}  // namespace

const ChipTable& chip_table(Chip chosen, Architecture architecture) {
  if (architecture == Architecture::aie2p) return krackan;
  return chosen == Chip::phoenix ? phoenix : hawk_point;
}

}  // namespace ironsand::timing
