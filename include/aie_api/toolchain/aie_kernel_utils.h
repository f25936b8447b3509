#pragma once

// These are the hints that upstream's kernels give the device's loop scheduler. A host ignores
// them, except that a sanitized C++ kernel is held to the number of passes that it promises.

#if defined(IRONSAND_OBSERVED_KERNEL) && defined(__cplusplus) && !defined(IRONSAND_PLAIN_HOST)
#include "loop_promise.h"
#else
#define IRONSAND_LOOP_PROMISE(least, most)
#endif

#define IRONSAND_FIRST_OF(first, ...) first
#define AIE_LOOP_MIN_ITERATION_COUNT(...) IRONSAND_LOOP_PROMISE((__VA_ARGS__), UINT64_MAX)
#define AIE_LOOP_MAX_ITERATION_COUNT(...) IRONSAND_LOOP_PROMISE(0, (__VA_ARGS__))
#define AIE_LOOP_RANGE(least, ...) \
  IRONSAND_LOOP_PROMISE(least, IRONSAND_FIRST_OF(__VA_OPT__((__VA_ARGS__), ) UINT64_MAX, ))

#define AIE_ALLOCATE(...)
#define AIE_KEEP_FREE_FOR_PIPELINING(...)
#define AIE_KEEP_SW_LOOP
#define AIE_LOOP_FLATTEN
#define AIE_LOOP_GPR_REALLOC
#define AIE_LOOP_HINT(...)
#define AIE_LOOP_NO_UNROLL
#define AIE_LOOP_UNROLL(...)
#define AIE_LOOP_UNROLL_FULL
#define AIE_MODULO_SCHEDULING_BUDGET_RATIO(...)
#define AIE_NO_HW_LOOP
#define AIE_NO_PREPARE_FOR_PIPELINING
#define AIE_PEEL_PIPELINED_LOOP(...)
#define AIE_PREPARE_FOR_PIPELINING
#define AIE_PREPARE_FOR_POSTPIPELINING
#define AIE_TRY_INITIATION_INTERVAL(...)

/// Calls `body` so many times. On the device a count under `least` takes a loop that is not
/// pipelined, so all that it promises is one pass.
#define VERSIONED_LOOP(least, count, body, ...)                                     \
  do {                                                                              \
    AIE_LOOP_MIN_ITERATION_COUNT(1)                                                 \
    for (int ironsand_pass = 0; ironsand_pass < (count); ++ironsand_pass) (body)(); \
  } while (0)
