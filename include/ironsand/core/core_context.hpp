#pragma once

// This is all that a kernel can reach of the machine. Users' kernels include it through `aie_api`,
// and may be built by another compiler than the library, so it depends on nothing.

#include <stdint.h>

namespace ironsand {

/// How an accumulator is narrowed. The last six round to nearest, and say which way a tie goes.
/// The device's own numbers for them are in `aie::rounding_mode`.
enum class Rounding : uint8_t {
  floor,
  ceil,
  symmetric_floor,  ///< Toward zero.
  symmetric_ceil,   ///< Away from zero.
  positive_inf,
  negative_inf,
  symmetric_inf,
  symmetric_zero,
  conv_even,
  conv_odd,
};

enum class Saturation : uint8_t { none, saturate, symmetric };

/// The parts of a core that a kernel's work is counted for. They run side by side, except that
/// `products` and `vector`, which is all other vector arithmetic, share one slot of an instruction.
enum class WorkUnit : uint8_t { products, vector, shuffles, loads, stores, scalar };
constexpr int work_unit_count = 6;

constexpr int cascade_word_bytes = 64;

/// A core's connections to the array. Each call returns only when it can finish, so the machine
/// runs a kernel that makes one on a stack of its own. If the design is unloaded first, the call
/// never returns.
class CorePorts {
 public:
  virtual void put_cascade(const void* word) = 0;
  virtual void get_cascade(void* word) = 0;
  virtual void put_stream(uint32_t word) = 0;
  virtual uint32_t get_stream() = 0;
  /// `id` is as a core counts locks: 0-15 south, 16-31 west, 32-47 north, 48-63 its own tile.
  virtual void acquire_lock(unsigned id, int amount) = 0;
  virtual void release_lock(unsigned id, int amount) = 0;

 protected:
  ~CorePorts() = default;
};

/// Hears of a kernel's use of memory when the machine sanitizes. `code` is an address in the
/// kernel, from which the line is found only if there is something to report.
class MemoryObserver {
 public:
  virtual void access(const void* address, uint64_t bytes, bool is_write, const void* code) = 0;
  virtual void misaligned(const void* address, unsigned alignment, const void* code) = 0;
  /// The kernel has done something else that goes wrong on a device. `deed` follows the kernel's
  /// name in the warning, and `cure` is its note. A built-in kernel gives null for `code`.
  virtual void hazard(const char* /*deed*/, const char* /*cure*/, const void* /*code*/) {}

 protected:
  ~MemoryObserver() = default;
};

/// Hears of `event0()` and `event1()` while a call is being traced.
class MarkListener {
 public:
  virtual void begin_kernel() = 0;
  virtual void mark(int event) = 0;

 protected:
  ~MarkListener() = default;
};

/// State of one core, which lasts from kernel to kernel and from call to call.
struct CoreContext {
  Rounding rounding = Rounding::floor;
  Saturation saturation = Saturation::none;
  int column = 0;
  int row = 0;
  uint64_t cycles = 0;         ///< Predicted; kernels add what they can count.
  CorePorts* ports = nullptr;  ///< Null outside the machine, as in a kernel's own unit test.
  MemoryObserver* observer = nullptr;  ///< Null unless the machine sanitizes.
  /// What a kernel did wrong, or the call that is not modelled; set just before it traps.
  const char* misuse = nullptr;
  const char* unsupported = nullptr;
  MarkListener* marks = nullptr;
};

}  // namespace ironsand
