#pragma once

// The way from a kernel to its core.

#include <stdio.h>
#include <stdlib.h>

#include "../../ironsand/core/core_context.hpp"
#include "../toolchain/prelude.h"

// Inlining keeps vectors in registers. With no lines of its own, the code counts as the user's
// line, where a breakpoint can then stop and an access to memory is reported.
#ifdef __clang__
#define IRONSAND_ALWAYS_INLINE __attribute__((always_inline, nodebug)) inline
#else
#define IRONSAND_ALWAYS_INLINE __attribute__((always_inline, artificial)) inline
#endif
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

/// The core that this code runs on. Outside a design, each thread is a core; a unit test may reset
/// it, or give it ports.
IRONSAND_INLINE CoreContext& this_core() {
#ifdef IRONSAND_LOADED_KERNEL
  return *ironsand_core;
#else
  static thread_local CoreContext core;
  return core;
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
