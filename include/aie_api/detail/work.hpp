#pragma once

// This counts a kernel's vector work by unit, for its predicted time. A core can start a vector
// operation, a shuffle, two loads and a store in one cycle, so the busiest of the four decides.

#include "core.hpp"

#ifdef IRONSAND_PROFILED_KERNEL
/// Hears of each count. It returns into the line of the kernel that did the work.
#ifdef __clang__
extern "C" __attribute__((nomerge)) void ironsand_count_work(unsigned unit, unsigned cycles);
#else
extern "C" void ironsand_count_work(unsigned unit, unsigned cycles);
#endif
#endif

namespace aie::detail {

using ironsand::WorkUnit;

#ifdef IRONSAND_LOADED_KERNEL
namespace {
/// The work that is not yet told. No pointer can reach it, so a loop keeps it in registers.
struct {
  uint64_t cycles[ironsand::work_unit_count];
} work;
}  // namespace
#endif

template <WorkUnit unit>
IRONSAND_ALWAYS_INLINE void count([[maybe_unused]] unsigned cycles) {
#ifdef IRONSAND_LOADED_KERNEL
  work.cycles[static_cast<unsigned>(unit)] += cycles;
#endif
#ifdef IRONSAND_PROFILED_KERNEL
  ironsand_count_work(static_cast<unsigned>(unit), cycles);
#endif
}

constexpr unsigned pieces(unsigned amount, unsigned piece) { return (amount + piece - 1) / piece; }

constexpr unsigned memory_port_bytes = is_npu2 ? 64 : 32;

IRONSAND_INLINE void count_load(unsigned bytes) {
  count<WorkUnit::loads>(pieces(bytes, memory_port_bytes));
}
IRONSAND_INLINE void count_store(unsigned bytes) {
  count<WorkUnit::stores>(pieces(bytes, memory_port_bytes));
}

/// Products go to accumulators, and follow each other without a gap.
IRONSAND_INLINE void count_products(unsigned cycles) { count<WorkUnit::products>(cycles); }

/// A shuffle runs beside a product, in the slot that moves registers.
IRONSAND_INLINE void count_shuffle(unsigned bytes) { count<WorkUnit::shuffles>(pieces(bytes, 64)); }

/// Any other operation on that many bytes. Most wait for the one before, so each takes two cycles.
IRONSAND_INLINE void count_steps(unsigned bytes, unsigned steps = 1) {
  count<WorkUnit::vector>(2 * steps * pieces(bytes, 64));
}

/// For steps on floats, which are computed in an accumulator. NPU2's is twice as wide.
IRONSAND_INLINE void count_float_steps(unsigned lanes, unsigned steps = 1) {
  count_steps(lanes * (is_npu2 ? 2 : 4), steps);
}

/// A table is read four lanes at a time, after its addresses have been made.
IRONSAND_INLINE void count_lookup(unsigned lanes) { count_steps(64, 2 + pieces(lanes, 4)); }

}  // namespace aie::detail

#ifdef IRONSAND_LOADED_KERNEL
/// Adds the work since the last time to `cycles`, by unit.
extern "C" __attribute__((used, visibility("hidden"))) inline void ironsand_take_work(
    uint64_t* cycles) {
  auto& work = aie::detail::work;
  for (int unit = 0; unit < ironsand::work_unit_count; ++unit) cycles[unit] += work.cycles[unit];
  work = {};
}
/// Brings the core's cycles up to date.
extern "C" void ironsand_tell_work(bool has_returned);
#else
inline void ironsand_tell_work(bool /*has_returned*/) {}
#endif
