#pragma once

/// @file
/// What the device's compiler knows without any header. It is put before every kernel, in C too, so
/// it brings in no library and uses no name that a `-D` flag might define.

#include <stddef.h>
#include <stdint.h>

#ifndef __AIE_ARCH__
/// The device that the kernel is built for: 20 for NPU1, and 21 for NPU2, which is the default.
#define __AIE_ARCH__ 21
#endif
#if __AIE_ARCH__ == 20 && !defined(__AIE2__)
/// Is defined in a build for NPU1.
#define __AIE2__ 1
#elif __AIE_ARCH__ == 21 && !defined(__AIE2P__)
/// Is defined in a build for NPU2.
#define __AIE2P__ 1
#endif

// With IRONSAND_PLAIN_HOST a kernel is built as ordinary host code: these macros are not defined,
// `v[i]` is a plain reference, and upstream's own loop hints are used.
#ifndef IRONSAND_PLAIN_HOST
#ifndef __AIECC__
/// Tells a kernel that it is built for an AI Engine, so that it takes its device code.
#define __AIECC__ 1
#endif
#ifndef __PEANO__
/// Tells a kernel that its compiler is Peano, and not Chess.
#define __PEANO__ 1
#endif
#ifndef __AIENGINE__
/// Another macro by which a kernel tells that it is built for an AI Engine.
#define __AIENGINE__ 1
#endif
#endif

// With no lines of its own, inlined code counts as the caller's line, where a breakpoint can then
// stop and a fault is reported.
#ifdef __clang__
/// Inlines a function so that it counts as its caller's line. This is for Ironsand's own use.
#define IRONSAND_AT_CALLER __attribute__((__always_inline__, __nodebug__))
#else
/// Inlines a function so that it counts as its caller's line. This is for Ironsand's own use.
#define IRONSAND_AT_CALLER __attribute__((__always_inline__, __artificial__))
#endif

// NOLINTBEGIN(modernize-use-using)
/// The device's name for a signed integer of 8 bits.
typedef int8_t int8;
/// The device's name for a signed integer of 16 bits.
typedef int16_t int16;
/// The device's name for a signed integer of 32 bits.
typedef int32_t int32;
/// The device's name for an unsigned integer of 8 bits.
typedef uint8_t uint8;
/// The device's name for an unsigned integer of 16 bits.
typedef uint16_t uint16;
/// The device's name for an unsigned integer of 32 bits.
typedef uint32_t uint32;
// NOLINTEND(modernize-use-using)

#include "../detail/bfloat16.hpp"

/// Promises that no other pointer reaches the same memory. The promise is dropped here, so that a
/// kernel which is given one buffer twice does as it is written.
#define restrict
#ifdef IRONSAND_LOADED_KERNEL
/// Is dropped in a design's kernel, as `restrict` is.
#define __restrict
/// Is dropped in a design's kernel, as `restrict` is.
#define __restrict__
#endif

/// Asks for a function to be expanded where it is called.
#define __aie_inline inline
/// Keeps a function from being expanded where it is called.
#define __aie_noinline __attribute__((noinline))
/// Says that a pointer reaches the first bank of memory. It is ignored here.
#define __aie_dm_resource_a
/// Says that a pointer reaches the second bank of memory. It is ignored here.
#define __aie_dm_resource_b
/// Says that a pointer reaches the third bank of memory. It is ignored here.
#define __aie_dm_resource_c
/// Says that a pointer reaches the fourth bank of memory. It is ignored here.
#define __aie_dm_resource_d
/// Says that a pointer reaches the core's stack. It is ignored here.
#define __aie_dm_resource_stack

/// Asks Chess, AMD's other compiler, to overlap a loop's passes. It is ignored here.
#define chess_prepare_for_pipelining
/// Asks Chess to merge a loop into the code around it. It is ignored here.
#define chess_flatten_loop
/// Tells Chess not to use the core's loop counter. It is ignored here.
#define chess_no_hw_loop
/// Asks Chess to leave a loop as ordinary branches. It is ignored here.
#define chess_keep_sw_loop
/// Promises Chess the least and the most passes of a loop. It is not checked here.
#define chess_loop_range(...)
/// Promises Chess the exact number of passes of a loop. It is not checked here.
#define chess_loop_count(...)
/// Asks Chess for several copies of a loop's body. It is ignored here.
#define chess_unroll_loop(...)
/// Asks Chess to take passes out of an overlapped loop. It is ignored here.
#define chess_peel_pipelined_loop(...)
/// Sets how hard Chess searches for a loop's schedule. It is ignored here.
#define chess_modulo_scheduling_budget_ratio(...)
/// Keeps Chess from moving code across this point. It is ignored here.
#define chess_separator(...)
/// Keeps Chess from reordering instructions across this point. It is ignored here.
#define chess_separator_scheduler(...)
/// Keeps Chess from reordering nearby instructions across this point. It is ignored here.
#define chess_separator_scheduler_local(...)
/// Keeps Chess from moving loads and stores across this point. It is ignored here.
#define chess_memory_fence()
/// Gives the alignment of a type in bytes.
#define chess_alignof(...) __alignof__(__VA_ARGS__)
/// Gives its argument's value, which Chess would put in a register of its own.
#define chess_copy(...) (__VA_ARGS__)
/// Is true if the compiler can tell that its argument is always true.
#define chess_manifest(...) (__builtin_constant_p(__VA_ARGS__) && (__VA_ARGS__))
/// Keeps Peano from reordering NPU2's instructions across this point. It does nothing here.
#define __builtin_aie2p_sched_barrier() ((void)0)
/// Keeps Peano from reordering NPU1's instructions across this point. It does nothing here.
#define __builtin_aiev2_sched_barrier() ((void)0)
/// Tells Chess to put a variable in a register, in a bank or at an alignment. Here it aligns the
/// variable to 64 bytes, which suits all three.
#define chess_storage(...) __attribute__((aligned(64)))

// Clang refuses the device's options of `#pragma clang loop`, but it expands macros there. These
// stand-ins are harmless, and differ so that one loop can have both.
#ifdef __clang__
/// Lets `#pragma clang loop` take Peano's promise of a least number of passes. It is not checked.
#define min_iteration_count(...) distribute(disable)
/// Lets `#pragma clang loop` take Peano's promise of a greatest number of passes. It is not
/// checked.
#define max_iteration_count(...) vectorize_predicate(disable)
#endif

#ifdef IRONSAND_LOADED_KERNEL
#ifdef __cplusplus
extern "C" {
#endif
/// Passes `event0` and `event1` on to the virtual NPU. This is for Ironsand's own use.
void ironsand_mark(int);
/// Passes the count of `IRONSAND_SPEND_CYCLES` on to the virtual NPU. This is for Ironsand's own
/// use.
void ironsand_spend(int64_t);
#ifdef __cplusplus
}
#endif
#else
/// Does nothing, since a kernel's own unit test has no trace.
static inline void ironsand_mark(int ironsand_event) { (void)ironsand_event; }
/// Does nothing, since a kernel's own unit test has no predicted time.
static inline void ironsand_spend(int64_t ironsand_cycles) { (void)ironsand_cycles; }
#endif

/// Puts the mark `INSTR_EVENT_0` in the event trace. Kernels usually call it as they start.
static inline void event0(void) { ironsand_mark(0); }
/// Puts the mark `INSTR_EVENT_1` in the event trace. Kernels usually call it as they end.
static inline void event1(void) { ironsand_mark(1); }

/// Adds `count` cycles to the kernel's predicted time. The device's compiler has no such macro.
#define IRONSAND_SPEND_CYCLES(count) ironsand_spend(count)

#if defined(IRONSAND_LOADED_KERNEL) && !defined(IRONSAND_PLAIN_HOST)
/// The include guard of mlir-aie's copy of the loop hints, which kernels reach by a relative path.
/// Defining it keeps Ironsand's hints in use.
#define _AIE_KERNEL_UTILS_
#include "aie_kernel_utils.h"
#endif
