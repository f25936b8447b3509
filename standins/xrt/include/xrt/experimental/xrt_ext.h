#pragma once

#include "../xrt_kernel.h"
#include "xrt_module.h"

namespace xrt::ext {

/// A buffer for data, which needs no flags and no memory group.
class bo : public xrt::bo {
 public:
  /// Whether the NPU reads or writes the buffer, and who shares it. On an NPU this is only a hint.
  enum class access_mode : std::uint64_t {
    none = 0,
    read = 1,
    write = 2,
    read_write = 3,
    local = 0,
    shared = 4,
    process = 8,
    hybrid = 16,
  };
  friend constexpr access_mode operator|(access_mode a, access_mode b) {
    return static_cast<access_mode>(static_cast<std::uint64_t>(a) | static_cast<std::uint64_t>(b));
  }
  friend constexpr access_mode operator&(access_mode a, access_mode b) {
    return static_cast<access_mode>(static_cast<std::uint64_t>(a) & static_cast<std::uint64_t>(b));
  }

  bo(const device& npu, std::size_t bytes);
  bo(const device& npu, std::size_t bytes, access_mode access);
  bo(const hw_context& context, std::size_t bytes);
  bo(const hw_context& context, std::size_t bytes, access_mode access);
  /// The host's own memory, which must start on a page and outlive the buffer.
  bo(const device& npu, void* memory, std::size_t bytes);
  bo(const device& npu, void* memory, std::size_t bytes, access_mode access);
};

/// A kernel that has its own instructions.
class kernel : public xrt::kernel {
 public:
  /// A kernel of an xclbin, with a module's instructions. It takes `3, 0, 0, buffers...`.
  kernel(const hw_context& context, const module& instructions, const std::string& name);
  /// A kernel of a full ELF.
  kernel(const hw_context& context, const std::string& name);
};

}  // namespace xrt::ext
