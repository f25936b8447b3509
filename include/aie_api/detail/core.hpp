#pragma once

// This is the way from a kernel to its core's state. It also has the macros for inlining, and the
// calls that end a kernel which has gone wrong.

#include <stdio.h>
#include <stdlib.h>

#include "../../ironsand/core/core_context.hpp"
#include "../toolchain/prelude.h"
#include "hazard.h"
#include "refusals.hpp"

// Inlining keeps vectors in registers.
#define IRONSAND_ALWAYS_INLINE IRONSAND_AT_CALLER inline
#ifdef __OPTIMIZE__
#define IRONSAND_INLINE IRONSAND_ALWAYS_INLINE
#else
#define IRONSAND_INLINE inline
#endif
/// For work on copies that are already on the stack, which the sanitizer need not hear of.
#ifdef IRONSAND_OBSERVED_KERNEL
#define IRONSAND_OUT_OF_LINE __attribute__((noinline, no_sanitize("kernel-address", "thread")))
#else
#define IRONSAND_OUT_OF_LINE __attribute__((noinline))
#endif

#ifdef IRONSAND_LOADED_KERNEL
extern "C" ironsand::CoreContext* ironsand_core;
extern "C" void ironsand_misaligned(const void* address, unsigned alignment);
#endif

namespace ironsand {

static_assert(offsetof(CoreContext, rounding) == 0, "a scalar bfloat16 reads the mode there");

/// Returns the state of the core that this code runs on. Outside a design each thread is a core,
/// and a unit test may reset that state or give it ports.
IRONSAND_INLINE CoreContext& this_core() {
#ifdef IRONSAND_LOADED_KERNEL
  return *ironsand_core;
#else
  return ironsand_thread_core;
#endif
}

}  // namespace ironsand

namespace aie::detail {

constexpr bool is_npu2 = __AIE_ARCH__ >= 21;

/// Ends the kernel, as `[crash]` in a design.
[[noreturn, gnu::cold]] inline void misuse(const char* what) {
  ironsand::this_core().misuse = what;
#ifndef IRONSAND_LOADED_KERNEL
  fprintf(stderr, "aie_api: %s\n", what);
#endif
  abort();
}

/// Ends the kernel, as `[unsupported]` in a design.
[[noreturn, gnu::cold]] inline void unsupported(const char* call) {
  ironsand::this_core().unsupported = call;
#ifndef IRONSAND_LOADED_KERNEL
  fprintf(stderr, "aie_api: %s is not modelled\n", call);
#endif
  abort();
}

IRONSAND_INLINE void require(bool holds, const char* otherwise) {
  if (!holds) misuse(otherwise);
}

}  // namespace aie::detail
