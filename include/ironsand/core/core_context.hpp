#pragma once

/// @file
/// The state of a core that a running kernel can reach.
///
/// Users' kernels include this header through `aie_api`, and may be built by another compiler than
/// the library was. That is why it depends on nothing else.

#include <stdint.h>

namespace ironsand {

/// How a core rounds when it narrows an accumulator to a smaller type. The device's own numbers for
/// these modes are in `aie::rounding_mode`.
enum class Rounding : uint8_t {
  floor,            ///< Toward minus infinity. A core starts in this mode.
  ceil,             ///< Toward plus infinity.
  symmetric_floor,  ///< Toward zero.
  symmetric_ceil,   ///< Away from zero.
  positive_inf,     ///< To nearest, with ties toward plus infinity.
  negative_inf,     ///< To nearest, with ties toward minus infinity.
  symmetric_inf,    ///< To nearest, with ties away from zero.
  symmetric_zero,   ///< To nearest, with ties toward zero.
  conv_even,        ///< To nearest, with ties to the even neighbour.
  conv_odd,         ///< To nearest, with ties to the odd neighbour.
};

/// What a core does when it narrows an integer that does not fit the smaller type.
enum class Saturation : uint8_t {
  none,       ///< Keeps the low bits, so the value wraps. A core starts in this mode.
  saturate,   ///< Clamps to the range of the type.
  symmetric,  ///< Clamps a signed value to plus or minus the type's maximum.
};

/// The parts of a core for which the timing model counts a kernel's work. They run side by side,
/// except that `products` and `vector` share one slot of an instruction.
enum class WorkUnit : uint8_t {
  products,  ///< Vector and matrix multiplications.
  vector,    ///< All other vector arithmetic.
  shuffles,  ///< Operations that move a vector's elements about.
  loads,     ///< Reads of memory.
  stores,    ///< Writes to memory.
  scalar,    ///< Arithmetic on single numbers.
};
/// The number of values of `WorkUnit`, for sizing a table with an entry for each.
constexpr int work_unit_count = 6;

/// The size of what one cascade transfer carries. The cascade is the direct connection from a core
/// to its neighbour.
constexpr int cascade_word_bytes = 64;

/// A core's connections to the rest of the array, which the virtual NPU implements.
///
/// Each call blocks until it can finish, so a kernel that makes one runs on a stack of its own. If
/// the design is unloaded first, the call never returns.
class CorePorts {
 public:
  /// Sends the `cascade_word_bytes` bytes at `word` to the next core of the cascade.
  virtual void put_cascade(const void* word) = 0;
  /// Receives `cascade_word_bytes` bytes from the previous core of the cascade into `word`.
  virtual void get_cascade(void* word) = 0;
  /// Writes 32 bits to the core's outgoing stream port.
  virtual void put_stream(uint32_t word) = 0;
  /// Reads 32 bits from the core's incoming stream port.
  virtual uint32_t get_stream() = 0;
  /// Waits for a lock. A core numbers the locks that it can reach as follows: 0 to 15 are on the
  /// tile to the south, 16 to 31 to the west, 32 to 47 to the north, and 48 to 63 on its own tile.
  virtual void acquire_lock(unsigned id, int amount) = 0;
  /// Adds `amount` to a lock, which is numbered as for `acquire_lock`.
  virtual void release_lock(unsigned id, int amount) = 0;

 protected:
  ~CorePorts() = default;
};

/// Receives a kernel's accesses to memory while the sanitizer is on. In each function, `code` is an
/// address in the kernel's machine code. It is turned into a source line only if there is something
/// to report.
class MemoryObserver {
 public:
  /// Called when the kernel reads or writes `bytes` bytes at `address`.
  virtual void access(const void* address, uint64_t bytes, bool is_write, const void* code) = 0;
  /// Called when a vector access needs an address that is a multiple of `alignment` bytes, and
  /// `address` is not one.
  virtual void misaligned(const void* address, unsigned alignment, const void* code) = 0;
  /// Called when the kernel does something else that goes wrong on a device. The warning is the
  /// kernel's name followed by `deed`, with `cure` as its note. A built-in kernel passes null for
  /// `code`.
  virtual void hazard(const char* /*deed*/, const char* /*cure*/, const void* /*code*/) {}

 protected:
  ~MemoryObserver() = default;
};

/// Receives the `event0()` and `event1()` calls of kernels, so that an event trace can show them.
class MarkListener {
 public:
  /// Called before each kernel call, so that later marks can be assigned to it.
  virtual void begin_kernel() = 0;
  /// Called with 0 for `event0()` and with 1 for `event1()`.
  virtual void mark(int event) = 0;

 protected:
  ~MarkListener() = default;
};

/// The state of one core, which lasts from kernel to kernel and from call to call.
struct CoreContext {
  /// The mode in which accumulators are narrowed, until a kernel changes it.
  Rounding rounding = Rounding::floor;
  /// Whether narrowed integers wrap or clamp, until a kernel changes it.
  Saturation saturation = Saturation::none;
  /// The column of the core's tile, counted from 0.
  int column = 0;
  /// The row of the core's tile. Cores start at row 2.
  int row = 0;
  uint64_t cycles = 0;  ///< The predicted cycles so far. Kernels add the work that they can count.
  /// The core's streams, cascade and locks. It is null outside the virtual NPU, as in a kernel's
  /// own unit test.
  CorePorts* ports = nullptr;
  /// Where accesses to memory are reported. It is null unless the sanitizer is on.
  MemoryObserver* observer = nullptr;
  /// Says what the kernel did wrong. It is set just before the kernel traps, for the error message.
  const char* misuse = nullptr;
  /// Names a call that Ironsand does not model. It is set just before the kernel traps.
  const char* unsupported = nullptr;
  /// Where `event0()` and `event1()` are reported, or null if nothing listens.
  MarkListener* marks = nullptr;
};

}  // namespace ironsand
