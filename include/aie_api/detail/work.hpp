#pragma once

// Counts a kernel's vector work, for its predicted time. A core can start a vector operation, a
// shuffle, two loads and a store in one cycle, so the busiest of the four decides.

#include "core.hpp"

namespace aie::detail {

#ifdef IRONSAND_LOADED_KERNEL
namespace {
/// Since the kernel was called. No pointer can reach it, so a loop keeps it in registers.
struct {
  uint64_t vector_cycles, shuffles, loads, stores, told;
} work;
}  // namespace
#define IRONSAND_COUNT(field, amount) (::aie::detail::work.field += (amount))
#else
#define IRONSAND_COUNT(field, amount) static_cast<void>(amount)
#endif

constexpr unsigned pieces(unsigned amount, unsigned piece) { return (amount + piece - 1) / piece; }

constexpr unsigned memory_port_bytes = is_npu2 ? 64 : 32;

IRONSAND_INLINE void count_load(unsigned bytes) {
  IRONSAND_COUNT(loads, pieces(bytes, memory_port_bytes));
}
IRONSAND_INLINE void count_store(unsigned bytes) {
  IRONSAND_COUNT(stores, pieces(bytes, memory_port_bytes));
}

/// Products go to accumulators, and follow each other without a gap.
IRONSAND_INLINE void count_products(unsigned cycles) { IRONSAND_COUNT(vector_cycles, cycles); }

/// A shuffle runs beside a product, in the slot that moves registers.
IRONSAND_INLINE void count_shuffle(unsigned bytes) { IRONSAND_COUNT(shuffles, pieces(bytes, 64)); }

/// Any other operation on that many bytes. Most wait for the one before, so each takes two cycles.
IRONSAND_INLINE void count_steps(unsigned bytes, unsigned steps = 1) {
  IRONSAND_COUNT(vector_cycles, 2 * steps * pieces(bytes, 64));
}

/// For steps on floats, which are computed in an accumulator. NPU2's is twice as wide.
IRONSAND_INLINE void count_float_steps(unsigned lanes, unsigned steps = 1) {
  count_steps(lanes * (is_npu2 ? 2 : 4), steps);
}

/// A table is read four lanes at a time, after its addresses have been made.
IRONSAND_INLINE void count_lookup(unsigned lanes) { count_steps(64, 2 + pieces(lanes, 4)); }

#undef IRONSAND_COUNT

}  // namespace aie::detail

#ifdef IRONSAND_LOADED_KERNEL
/// Brings the core's cycles up to date. Measured kernels take about a third longer than their
/// count.
extern "C" __attribute__((used)) inline void ironsand_tell_work(bool has_returned) {
  auto& work = aie::detail::work;
  uint64_t cycles = (work.loads + 1) / 2;
  if (work.stores > cycles) cycles = work.stores;
  if (work.shuffles > cycles) cycles = work.shuffles;
  if (work.vector_cycles > cycles) cycles = work.vector_cycles;
  cycles += cycles / 3;
  ironsand_core->cycles += cycles - work.told;
  work.told = cycles;
  if (has_returned) work = {};
}
#else
inline void ironsand_tell_work(bool /*has_returned*/) {}
#endif
