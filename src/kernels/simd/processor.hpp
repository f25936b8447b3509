#pragma once

// What the kernels need of the processor beyond Highway's targets: its dot-product instructions,
// and its mode that flushes subnormals. Neither changes a result, only the speed.

#include <cstdint>

namespace ironsand::builtin {

/// The extensions of AVX-512 that the matrix product uses.
struct DotInstructions {
  /// `vdpbf16ps`, which gives the bits of two fused multiply-adds.
  bool bf16 = false;
  /// VNNI.
  bool integers = false;
};

/// Those that this processor has, and that are faster there than plain multiply-adds. A test turns
/// them off to compare the results.
inline DotInstructions dot_instructions = [] {
#ifdef __x86_64__
  __builtin_cpu_init();
  // Intel's cores take longer over the bf16 instruction than over the two that it replaces.
  return DotInstructions{__builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd"),
                         __builtin_cpu_supports("avx512vnni") != 0};
#else
  return DotInstructions{};
#endif
}();

/// While it lives, this thread's floating-point instructions take subnormal operands and results
/// as zeros, as a core's do. The compiler does not know that, so the arithmetic must be inside a
/// call that it cannot inline.
class FlushSubnormals {
 public:
  FlushSubnormals() { set_mode(former_ | flushing); }
  ~FlushSubnormals() { set_mode(former_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
#if defined(__x86_64__)
  static constexpr std::uint64_t flushing = 0x8040;  // FTZ and DAZ
  static std::uint64_t mode() { return __builtin_ia32_stmxcsr(); }
  static void set_mode(std::uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#elif defined(__aarch64__)
  static constexpr std::uint64_t flushing = 1 << 24;  // FZ
  static std::uint64_t mode() {
    std::uint64_t mode = 0;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void set_mode(std::uint64_t mode) {
    asm volatile("msr fpcr, %0" : : "r"(mode) : "memory");
  }
#else
  // Other processors run the portable target, where `flushed_fused` flushes by itself.
  static constexpr std::uint64_t flushing = 0;
  static std::uint64_t mode() { return 0; }
  static void set_mode(std::uint64_t /*mode*/) {}
#endif

  std::uint64_t former_ = mode();
};

}  // namespace ironsand::builtin
