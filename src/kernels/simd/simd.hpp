#pragma once

// Chooses Highway's targets, so it comes before any other Highway header. Each target compiles
// every kernel again. The portable one may have a single lane, and none has more than 64 bytes.

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include <hwy/targets.h>

/// A function given to `HWY_EXPORT`, as a value that converts to a pointer to it. Unlike the
/// pointer that `HWY_DYNAMIC_DISPATCH` gives, it may be kept: it chooses the target at each call.
#define IRONSAND_DISPATCHER(function) \
  [](auto... arguments) { return HWY_DYNAMIC_DISPATCH(function)(arguments...); }

/// Before a short loop over an array of vectors, which can then stay in registers.
#define IRONSAND_UNROLLED _Pragma("GCC unroll 16")
