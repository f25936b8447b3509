#pragma once

/// @file
/// XRT's shorter ways to make a buffer, and the kernels that carry their own instructions.

#include "../xrt_kernel.h"
#include "xrt_module.h"

namespace xrt::ext {

/// A buffer for data, which needs no flags and no memory group.
class bo : public xrt::bo {
 public:
  /// Says how the NPU uses the buffer and who shares it. It is only a hint, and changes nothing
  /// here.
  enum class access_mode : std::uint64_t {
    none = 0,        ///< Says nothing about how the buffer is used.
    read = 1,        ///< The NPU takes input from it.
    write = 2,       ///< The NPU puts output into it.
    read_write = 3,  ///< The NPU uses it for both input and output.
    local = 0,       ///< Only this process and this device use it.
    shared = 4,      ///< Other devices in this process may use it.
    process = 8,     ///< Other processes may use it.
    hybrid = 16,     ///< A graphics adapter may use it too.
  };
  /// Combines a direction with a way of sharing.
  friend constexpr access_mode operator|(access_mode a, access_mode b) {
    return static_cast<access_mode>(static_cast<std::uint64_t>(a) | static_cast<std::uint64_t>(b));
  }
  /// Keeps the bits that both modes have, to test for one of them.
  friend constexpr access_mode operator&(access_mode a, access_mode b) {
    return static_cast<access_mode>(static_cast<std::uint64_t>(a) & static_cast<std::uint64_t>(b));
  }

  /// Allocates `bytes` of host-only memory, filled with zeros.
  bo(const device& npu, std::size_t bytes);
  bo(const device& npu, std::size_t bytes, access_mode access);
  bo(const hw_context& context, std::size_t bytes);
  bo(const hw_context& context, std::size_t bytes, access_mode access);
  /// Uses the host's own memory, which must start on a page boundary and outlive the buffer.
  bo(const device& npu, void* memory, std::size_t bytes);
  bo(const device& npu, void* memory, std::size_t bytes, access_mode access);
};

/// A kernel that carries its own instructions, so that a run needs no buffer of them.
class kernel : public xrt::kernel {
 public:
  /// Opens a kernel of an xclbin with the instructions of a module. A run of it takes the arguments
  /// `3, 0, 0, buffers...`.
  kernel(const hw_context& context, const module& instructions, const std::string& name);
  /// Opens a kernel of a full ELF. A run of it takes only the buffers.
  kernel(const hw_context& context, const std::string& name);
};

}  // namespace xrt::ext
