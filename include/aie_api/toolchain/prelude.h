#pragma once

// This is what the device's compiler knows with no include. It comes before every kernel, in C too,
// so it brings in no library and uses no name that a -D flag might define.

#include <stddef.h>
#include <stdint.h>

/// 20 is NPU1, and 21 is NPU2.
#ifndef __AIE_ARCH__
#define __AIE_ARCH__ 21
#endif
#if __AIE_ARCH__ == 20 && !defined(__AIE2__)
#define __AIE2__ 1
#elif __AIE_ARCH__ == 21 && !defined(__AIE2P__)
#define __AIE2P__ 1
#endif

// With IRONSAND_PLAIN_HOST a kernel is built as ordinary host code: these macros are not defined,
// `v[i]` is a plain reference, and upstream's own loop hints are used.
#ifndef IRONSAND_PLAIN_HOST
#ifndef __AIECC__
#define __AIECC__ 1
#endif
#ifndef __PEANO__
#define __PEANO__ 1
#endif
#ifndef __AIENGINE__
#define __AIENGINE__ 1
#endif
#endif

// With no lines of its own, inlined code counts as the caller's line, where a breakpoint can then
// stop and a fault is reported.
#ifdef __clang__
#define IRONSAND_AT_CALLER __attribute__((__always_inline__, __nodebug__))
#else
#define IRONSAND_AT_CALLER __attribute__((__always_inline__, __artificial__))
#endif

// NOLINTBEGIN(modernize-use-using)
typedef int8_t int8;
typedef int16_t int16;
typedef int32_t int32;
typedef uint8_t uint8;
typedef uint16_t uint16;
typedef uint32_t uint32;
// NOLINTEND(modernize-use-using)

#include "../detail/bfloat16.hpp"

// With no promise about aliasing, a kernel that is given one buffer twice does as it is written.
#define restrict
#ifdef IRONSAND_LOADED_KERNEL
#define __restrict
#define __restrict__
#endif

#define __aie_inline inline
#define __aie_noinline __attribute__((noinline))
#define __aie_dm_resource_a
#define __aie_dm_resource_b
#define __aie_dm_resource_c
#define __aie_dm_resource_d
#define __aie_dm_resource_stack

// Hints to the device's scheduler.
#define chess_prepare_for_pipelining
#define chess_flatten_loop
#define chess_no_hw_loop
#define chess_keep_sw_loop
#define chess_loop_range(...)
#define chess_loop_count(...)
#define chess_unroll_loop(...)
#define chess_peel_pipelined_loop(...)
#define chess_modulo_scheduling_budget_ratio(...)
#define chess_separator(...)
#define chess_separator_scheduler(...)
#define chess_separator_scheduler_local(...)
#define chess_memory_fence()
#define chess_alignof(...) __alignof__(__VA_ARGS__)
#define chess_copy(...) (__VA_ARGS__)
#define chess_manifest(...) (__builtin_constant_p(__VA_ARGS__) && (__VA_ARGS__))
#define __builtin_aie2p_sched_barrier() ((void)0)
#define __builtin_aiev2_sched_barrier() ((void)0)
// Its argument is a register, a bank, or `%` and an alignment. The widest alignment suits them all.
#define chess_storage(...) __attribute__((aligned(64)))

// Clang refuses the device's options of `#pragma clang loop`, but it expands macros there. These
// stand-ins are harmless, and differ so that one loop can have both.
#ifdef __clang__
#define min_iteration_count(...) distribute(disable)
#define max_iteration_count(...) vectorize_predicate(disable)
#endif

#ifdef IRONSAND_LOADED_KERNEL
#ifdef __cplusplus
extern "C" {
#endif
void ironsand_mark(int);
void ironsand_spend(int64_t);
#ifdef __cplusplus
}
#endif
#else
static inline void ironsand_mark(int ironsand_event) { (void)ironsand_event; }
static inline void ironsand_spend(int64_t ironsand_cycles) { (void)ironsand_cycles; }
#endif

/// Marks for the trace unit.
static inline void event0(void) { ironsand_mark(0); }
static inline void event1(void) { ironsand_mark(1); }

/// Adds to the kernel's predicted time. The device's compiler has no such macro.
#define IRONSAND_SPEND_CYCLES(count) ironsand_spend(count)

#if defined(IRONSAND_LOADED_KERNEL) && !defined(IRONSAND_PLAIN_HOST)
// Kernels include upstream's copy by a relative path. Its guard makes these hints the ones in use.
#define _AIE_KERNEL_UTILS_
#include "aie_kernel_utils.h"
#endif
