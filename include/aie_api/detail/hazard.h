#pragma once

// A sanitized kernel reports through this what it does that would go wrong on a device. It comes
// before every such kernel, so it uses no name that a -D flag might define.

#ifdef IRONSAND_OBSERVED_KERNEL

/// Gives a warning at the line that calls it. It is in `support.cpp`.
extern "C" void ironsand_hazard(const char* deed_, const char* cure_);

// The statement after the call keeps it from becoming a jump, which would lose the caller's line.
#define IRONSAND_HAZARD_IF(condition, deed, cure) \
  if (condition) {                                \
    ironsand_hazard(deed, cure);                  \
    __asm__ volatile("");                         \
  }

#else
#define IRONSAND_HAZARD_IF(condition, deed, cure)
#endif
