// The generated entry points of every kernel library include this. It joins the kernel to its core,
// and each core loads its own copy.

#include <stddef.h>

#include "ironsand/core/core_context.hpp"

namespace {

ironsand::CoreContext core_before_first_call;

/// The work of the call that is under way.
struct {
  uint64_t cycles[ironsand::work_unit_count];
  /// Scalar work that no vector work runs beside.
  uint64_t scalar_alone;
  /// What has been added to the core's cycles so far.
  uint64_t told;
} call;

uint64_t larger(uint64_t first, uint64_t second) { return first > second ? first : second; }

}  // namespace

extern "C" {

ironsand::CoreContext* ironsand_core = &core_before_first_call;

// A common symbol lies after every other variable, and the loader makes this one inaccessible. So
// an overrun of a static array faults here.
asm(".comm ironsand_past_statics, 1 << 20, 64");

/// Only a kernel that includes `aie_api` has it.
__attribute__((weak)) void ironsand_take_work(uint64_t* cycles);
/// Returns one of the counters of scalar work, and clears it. Only a kernel built by clang has it.
__attribute__((weak)) uint64_t ironsand_take_scalar(uint64_t counter);

void ironsand_tell_work(bool has_returned) {
  auto& [products, vector, shuffles, loads, stores, scalar] = call.cycles;
  if (ironsand_take_work != nullptr) ironsand_take_work(call.cycles);
  if (ironsand_take_scalar != nullptr) {
    call.scalar_alone += ironsand_take_scalar(0);
    scalar += ironsand_take_scalar(1);
  }
  const uint64_t busiest =
      larger(larger(products + vector, shuffles), larger((loads + 1) / 2, stores));
  // Measured vector kernels take about a third longer than their count.
  const uint64_t cycles = larger(busiest + busiest / 3, scalar) + call.scalar_alone;
  ironsand_core->cycles += cycles - call.told;
  call.told = cycles;
  if (has_returned) call = {};
}

/// The loader calls this after a call that did not return.
void ironsand_drop_work(const void*) { ironsand_tell_work(true); }

#ifdef IRONSAND_PROFILED_KERNEL
/// The loader sets these. There is a row of counts by unit for every four bytes of code.
uint64_t* ironsand_work_by_address;
const char* ironsand_code;

void ironsand_count_work(unsigned unit, unsigned cycles) {
  if (ironsand_work_by_address == nullptr) return;
  const ptrdiff_t row =
      (static_cast<const char*>(__builtin_return_address(0)) - 1 - ironsand_code) / 4;
  ironsand_work_by_address[row * ironsand::work_unit_count + unit] += cycles;
}
#endif

/// A core never ends, so the destructors of its statics never run.
__attribute__((visibility("hidden"))) int __cxa_atexit(void (*)(void*), void*, void*) noexcept {
  return 0;
}

void ironsand_mark(int event) {
  if (ironsand_core->marks == nullptr) return;
  ironsand_tell_work(false);
  ironsand_core->marks->mark(event);
}

void ironsand_spend(int64_t cycles) {
  constexpr int64_t most = 1'000'000'000'000;
  if (cycles > 0) ironsand_core->cycles += cycles < most ? cycles : most;
}

#ifdef IRONSAND_OBSERVED_KERNEL

// The compiler's sanitizers call these, in place of their own libraries. The caller's instruction
// ends just before the return address.
#define IRONSAND_HOOK __attribute__((visibility("hidden")))
#define IRONSAND_CALLER (static_cast<const char*>(__builtin_return_address(0)) - 1)
#define IRONSAND_TELL(address, bytes, is_write)                       \
  if (ironsand::MemoryObserver* observer = ironsand_core->observer) { \
    observer->access(address, bytes, is_write, IRONSAND_CALLER);      \
  }
#define IRONSAND_FIXED(name, bytes, is_write) \
  IRONSAND_HOOK void name(const void* address) { IRONSAND_TELL(address, bytes, is_write) }
#define IRONSAND_RANGE(name, is_write)                         \
  IRONSAND_HOOK void name(const void* address, size_t bytes) { \
    if (bytes != 0) IRONSAND_TELL(address, bytes, is_write)    \
  }

#ifdef __clang__
#define IRONSAND_SIZE(bytes)                                 \
  IRONSAND_FIXED(__asan_load##bytes##_noabort, bytes, false) \
  IRONSAND_FIXED(__asan_store##bytes##_noabort, bytes, true)
IRONSAND_RANGE(__asan_loadN_noabort, false)
IRONSAND_RANGE(__asan_storeN_noabort, true)
IRONSAND_HOOK void __asan_handle_no_return() {}
#else
#define IRONSAND_SIZE(bytes)                                 \
  IRONSAND_FIXED(__tsan_read##bytes, bytes, false)           \
  IRONSAND_FIXED(__tsan_write##bytes, bytes, true)           \
  IRONSAND_FIXED(__tsan_unaligned_read##bytes, bytes, false) \
  IRONSAND_FIXED(__tsan_unaligned_write##bytes, bytes, true)
IRONSAND_RANGE(__tsan_read_range, false)
IRONSAND_RANGE(__tsan_write_range, true)
IRONSAND_HOOK void __tsan_init() {}
IRONSAND_HOOK void __tsan_vptr_update(void*, void*) {}
// The guard of a local static.
IRONSAND_HOOK char __tsan_atomic8_load(const volatile char* address, int) { return *address; }
#endif

IRONSAND_SIZE(1)
IRONSAND_SIZE(2)
IRONSAND_SIZE(4)
IRONSAND_SIZE(8)
IRONSAND_SIZE(16)

#define IRONSAND_COPY(name)                                                     \
  void* __real_##name(void* to, const void* from, size_t bytes);                \
  IRONSAND_HOOK void* __wrap_##name(void* to, const void* from, size_t bytes) { \
    if (bytes == 0) return to;                                                  \
    IRONSAND_TELL(from, bytes, false)                                           \
    IRONSAND_TELL(to, bytes, true)                                              \
    return __real_##name(to, from, bytes);                                      \
  }
IRONSAND_COPY(memcpy)
IRONSAND_COPY(memmove)

void* __real_memset(void* to, int value, size_t bytes);
IRONSAND_HOOK void* __wrap_memset(void* to, int value, size_t bytes) {
  if (bytes != 0) IRONSAND_TELL(to, bytes, true)
  return __real_memset(to, value, bytes);
}

IRONSAND_HOOK void ironsand_hazard(const char* deed, const char* cure) {
  if (ironsand::MemoryObserver* observer = ironsand_core->observer) {
    observer->hazard(deed, cure, IRONSAND_CALLER);
  }
}

IRONSAND_HOOK void ironsand_broken_promise(uint64_t passes, uint64_t least, uint64_t most) {
  ironsand::MemoryObserver* observer = ironsand_core->observer;
  if (observer == nullptr) return;
  char deed[128];
  __builtin_snprintf(deed, sizeof deed, "makes %llu %s of a loop that promises at %s %llu",
                     static_cast<unsigned long long>(passes), passes == 1 ? "pass" : "passes",
                     passes < least ? "least" : "most",
                     static_cast<unsigned long long>(passes < least ? least : most));
  observer->hazard(deed,
                   "the device's compiler relies on the promise, so the core may hang or run past "
                   "its data; correct the promise or the size",
                   IRONSAND_CALLER);
}

IRONSAND_HOOK void ironsand_check_long(int64_t value, int is_signed) {
  const int64_t most = is_signed != 0 ? INT32_MAX : UINT32_MAX;
  // LONG_MAX and LONG_MIN are the limits on the device too.
  if ((INT32_MIN <= value && value <= most) || value == INT64_MAX || value == INT64_MIN) return;
  if (ironsand::MemoryObserver* observer = ironsand_core->observer) {
    observer->hazard("uses a long that has outgrown the 32 bits that it has on the device",
                     "use int64_t or int32_t, whichever is meant", IRONSAND_CALLER);
  }
}

IRONSAND_HOOK void ironsand_misaligned(const void* address, unsigned alignment) {
  if (ironsand::MemoryObserver* observer = ironsand_core->observer) {
    observer->misaligned(address, alignment, IRONSAND_CALLER);
  }
}

#endif
}
