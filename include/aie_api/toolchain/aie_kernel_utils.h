#pragma once

/// @file
/// The hints that mlir-aie's kernels put before a loop for the device's compiler. The host ignores
/// them, except that the sanitizer checks a C++ kernel's promises about the number of passes.

#if defined(IRONSAND_OBSERVED_KERNEL) && defined(__cplusplus) && !defined(IRONSAND_PLAIN_HOST)
#include "loop_promise.h"
#else
/// Outside a sanitized C++ kernel, a promise is not checked. This is for Ironsand's own use.
#define IRONSAND_LOOP_PROMISE(least, most)
#endif

/// Picks the first of its arguments. This is for Ironsand's own use.
#define IRONSAND_FIRST_OF(first, ...) first
/// Promises that the next loop makes at least this many passes. A core can hang if it makes fewer.
#define AIE_LOOP_MIN_ITERATION_COUNT(...) IRONSAND_LOOP_PROMISE((__VA_ARGS__), UINT64_MAX)
/// Promises that the next loop makes at most this many passes.
#define AIE_LOOP_MAX_ITERATION_COUNT(...) IRONSAND_LOOP_PROMISE(0, (__VA_ARGS__))
/// Promises the least number of passes that the next loop makes and, optionally, the most.
#define AIE_LOOP_RANGE(least, ...) \
  IRONSAND_LOOP_PROMISE(least, IRONSAND_FIRST_OF(__VA_OPT__((__VA_ARGS__), ) UINT64_MAX, ))

/// Steers which registers the device's compiler uses in a loop. It is ignored here.
#define AIE_ALLOCATE(...)
/// Asks the device's compiler to hold resources back for pipelining. It is ignored here.
#define AIE_KEEP_FREE_FOR_PIPELINING(...)
/// Asks the device's compiler to leave a loop as ordinary branches. It is ignored here.
#define AIE_KEEP_SW_LOOP
/// Asks the device's compiler to merge a loop into the code around it. It is ignored here.
#define AIE_LOOP_FLATTEN
/// Lets the device's compiler reassign a loop's scalar registers. It is ignored here.
#define AIE_LOOP_GPR_REALLOC
/// Passes any other option for a loop to the device's compiler. It is ignored here.
#define AIE_LOOP_HINT(...)
/// Tells the device's compiler to keep one copy of a loop's body. It is ignored here.
#define AIE_LOOP_NO_UNROLL
/// Asks the device's compiler for this many copies of a loop's body. It is ignored here.
#define AIE_LOOP_UNROLL(...)
/// Asks the device's compiler to write out every pass of a loop. It is ignored here.
#define AIE_LOOP_UNROLL_FULL
/// Sets how hard the device's compiler searches for a loop's schedule. It is ignored here.
#define AIE_MODULO_SCHEDULING_BUDGET_RATIO(...)
/// Tells the device's compiler not to use the core's loop counter. It is ignored here.
#define AIE_NO_HW_LOOP
/// Tells the device's compiler not to overlap a loop's passes. It is ignored here.
#define AIE_NO_PREPARE_FOR_PIPELINING
/// Asks the device's compiler to take passes out of an overlapped loop. It is ignored here.
#define AIE_PEEL_PIPELINED_LOOP(...)
/// Asks the device's compiler to overlap a loop's passes. It is ignored here.
#define AIE_PREPARE_FOR_PIPELINING
/// Asks the device's compiler to overlap a loop's passes in a later stage. It is ignored here.
#define AIE_PREPARE_FOR_POSTPIPELINING
/// Suggests how many cycles should lie between the starts of two passes. It is ignored here.
#define AIE_TRY_INITIATION_INTERVAL(...)

/// Calls `body` `count` times. On the device, a count below `least` takes a slower loop that is not
/// pipelined, so the macro promises only one pass.
#define VERSIONED_LOOP(least, count, body, ...)                                     \
  do {                                                                              \
    AIE_LOOP_MIN_ITERATION_COUNT(1)                                                 \
    for (int ironsand_pass = 0; ironsand_pass < (count); ++ironsand_pass) (body)(); \
  } while (0)
