#pragma once

// A built-in kernel learns its sizes from the design's declaration of it: the types of the
// parameters and the `-D` flags. This header reads those, and checks a call's arguments against
// them.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "ironsand/core/diagnostic.hpp"
#include "kernels/linked_kernel.hpp"

namespace ironsand::builtin {

/// The size that the library's bf16 kernels without a count are written for.
constexpr std::int64_t fixed_tile = 1024;

/// With this defined, NPU2 multiplies bf16 matrices through block floating point.
constexpr std::string_view bfp16_emulation_flag = "AIE_API_EMULATE_BFLOAT16_MMUL_WITH_BFP16";

/// A kernel as the design declares it. As in C, an array's declared dtype need not be the one that
/// the kernel uses, so sizes are compared in bytes.
class Declaration {
 public:
  Declaration(Kernel kernel, Architecture architecture);

  const Kernel& kernel() const { return kernel_; }
  Architecture architecture() const { return architecture_; }
  bool is_npu2() const { return architecture_ == Architecture::aie2p; }
  const Type& type(int parameter) const { return kernel_.parameters()[parameter]; }

  /// What follows `-Dname=`.
  std::optional<std::string_view> definition(std::string_view name) const;
  /// Whether there is a `-Dname` or a `-Dname=...`.
  bool defines(std::string_view name) const { return definition(name).has_value(); }
  /// The value of `-Dname=123`. Throws if it is not a whole number from 0 to 2^24.
  std::optional<std::int64_t> number(std::string_view name) const;

  /// The same for a flag that the kernel cannot do without, whose value is at least 1.
  std::int64_t required_size(std::string_view name) const;
  /// The value of a required flag that may be any 64-bit integer, in decimal or after "0x".
  std::int64_t required_integer(std::string_view name) const;

  /// `-DBIT_WIDTH`, or else the width of the first array's elements: 8, 16 or 32.
  int bit_width() const;

  /// How many `T` an array parameter has room for.
  template <class T>
  std::int64_t capacity(int parameter) const {
    return bytes_[parameter] / std::int64_t{sizeof(T)};
  }

  /// When linking: throws `[signature]` unless the array has room for `count` elements.
  template <class T>
  void require(int parameter, std::int64_t count) const {
    if (count > capacity<T>(parameter)) too_small(parameter, count, dtype_of<T>());
  }

  /// In a call: the array, of which `count` elements will be touched. Throws `[out-of-bounds]` if
  /// it has fewer, or if `count` is negative.
  template <class T>
  T* array(const Scalar* arguments, int parameter, std::int64_t count) const {
    if (count < 0 || count > capacity<T>(parameter)) {
      overrun(parameter, count, dtype_of<std::remove_const_t<T>>());
    }
    return reinterpret_cast<T*>(arguments[parameter].pointer);
  }

  /// A device kernel works in whole vectors, so it goes on past `count` to a multiple of `vector`.
  /// This is that many `T`, but never past the end of any of `parameters` unless `count` is.
  template <class T>
  std::int64_t whole_vectors(std::int64_t count, std::int64_t vector,
                             std::initializer_list<int> parameters) const {
    if (count < 0) return count;
    std::int64_t rounded = (count + vector - 1) / vector * vector;
    for (const int parameter : parameters) rounded = std::min(rounded, capacity<T>(parameter));
    return std::max(count, rounded);
  }

  /// Throws "built-in kernel 'x' <problem>".
  [[noreturn]] void refuse(Kind kind, std::string_view problem) const;

 private:
  [[noreturn]] void too_small(int parameter, std::int64_t count, DType dtype) const;
  [[noreturn]] void overrun(int parameter, std::int64_t count, DType dtype) const;

  Kernel kernel_;
  Architecture architecture_;
  std::vector<std::int64_t> bytes_;
};

/// An array argument whose size `Declaration::require` has checked.
template <class T>
T* pointer_to(Scalar argument) {
  return reinterpret_cast<T*>(argument.pointer);
}

/// An integer argument, as the `int32_t` of the C prototype.
inline std::int64_t int_of(Scalar argument) { return static_cast<std::int32_t>(argument.integer); }

/// The number of elements in a call whose count is one argument, or a height and a width.
inline std::int64_t area_of(const Scalar* counts, bool has_height) {
  return has_height ? int_of(counts[0]) * int_of(counts[1]) : int_of(counts[0]);
}

/// The passes of a loop over `count` elements that takes `step` at a time.
inline std::int64_t passes_over(std::int64_t count, std::int64_t step) {
  return (std::max<std::int64_t>(count, 0) + step - 1) / step;
}

/// Calls `make` with a zero of the type that `-DBIT_WIDTH` stands for.
template <class Make>
KernelFunction by_bit_width(const Declaration& declaration, const Make& make) {
  const int width = declaration.bit_width();
  if (width == 8) return make(std::uint8_t{});
  return width == 16 ? KernelFunction(make(std::int16_t{})) : make(std::int32_t{});
}

}  // namespace ironsand::builtin
