#pragma once

/// @file
/// XRT's buffer objects, which hold the instructions and the data of a run.

#include "detail/pimpl.h"
#include "detail/xrt_mem.h"

/// An opaque pointer to an open device, to which `xrt::device` converts.
using xclDeviceHandle = void*;
/// A combination of the `XRT_BO_FLAGS_` macros.
using xrtBufferFlags = std::uint64_t;
/// The number of a bank of memory, as `xrt::kernel::group_id` gives it.
using xrtMemoryGroup = std::uint32_t;

namespace xrt {

/// The number of a bank of memory, as `kernel::group_id` gives it.
using memory_group = xrtMemoryGroup;
class device;
class hw_context;
class bo_impl;

/// A buffer object, which is memory that the host and the NPU share. The NPU does not see the
/// host's cache, so the host must `sync` after it writes and before it reads. Ironsand reports a
/// missing `sync`.
class bo : public detail::pimpl<bo_impl> {
 public:
  /// The sort of memory that a buffer asks for.
  enum class flags : std::uint32_t {
    normal = 0,                           ///< No particular sort.
    cacheable = XRT_BO_FLAGS_CACHEABLE,   ///< For an NPU's instructions.
    device_only = XRT_BO_FLAGS_DEV_ONLY,  ///< Out of the host's reach, on other AMD products.
    host_only = XRT_BO_FLAGS_HOST_ONLY,   ///< For an NPU's inputs and outputs.
    p2p = XRT_BO_FLAGS_P2P,  ///< Reachable by other PCIe devices, on other AMD products.
    svm = XRT_BO_FLAGS_SVM,  ///< Shared virtual memory, on other AMD products.
  };
  /// The file descriptor by which the real XRT shares a buffer with another process.
  using export_handle = std::int32_t;

  /// Makes an empty handle, which has no memory and converts to false.
  bo() = default;
  /// Allocates `bytes` of memory, filled with zeros. `group` is what `kernel::group_id` gives for
  /// the argument. Throws for a size of 0.
  bo(const device& npu, std::size_t bytes, flags kind, memory_group group);
  bo(const device& npu, std::size_t bytes, memory_group group);
  bo(const hw_context& context, std::size_t bytes, flags kind, memory_group group);
  bo(const hw_context& context, std::size_t bytes, memory_group group);
  bo(xclDeviceHandle npu, std::size_t bytes, flags kind, memory_group group);
  bo(xclDeviceHandle npu, std::size_t bytes, xrtBufferFlags kind, memory_group group)
      : bo(npu, bytes, static_cast<flags>(kind), group) {}
  /// Uses the host's own memory, which must start on a page boundary and outlive the buffer.
  bo(const device& npu, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(const device& npu, void* memory, std::size_t bytes, memory_group group);
  bo(const hw_context& context, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(const hw_context& context, void* memory, std::size_t bytes, memory_group group);
  bo(xclDeviceHandle npu, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(xclDeviceHandle npu, void* memory, std::size_t bytes, xrtBufferFlags kind, memory_group group)
      : bo(npu, memory, bytes, static_cast<flags>(kind), group) {}
  /// Makes a sub-buffer, which shares a part of the parent's memory and keeps it alive. Throws
  /// unless the part lies inside the parent.
  bo(const bo& parent, std::size_t bytes, std::size_t offset);
  /// Wraps a buffer's internal state. This is for the library's own use.
  explicit bo(std::shared_ptr<bo_impl> state) : pimpl(std::move(state)) {}
  bo(const bo&) = default;
  bo(bo&&) = default;
  bo& operator=(const bo&) = default;
  bo& operator=(bo&&) = default;
  ~bo();

  /// Two handles are equal if one is a copy of the other. The contents are not compared.
  bool operator==(const bo& other) const { return handle == other.handle; }

  /// Returns the length of the buffer in bytes.
  std::size_t size() const;
  /// Returns the address at which the NPU sees the buffer. Here that is the host's address.
  std::uint64_t address() const;
  /// Returns the bank that was given when the buffer was made.
  memory_group get_memory_group() const;
  /// Returns the sort of memory that was asked for when the buffer was made.
  flags get_flags() const;
  /// Always throws `[unsupported]`, since a buffer cannot be shared with another process.
  export_handle export_buffer();

  /// Returns a pointer to the memory, as in `map<int*>()`. It stays valid for as long as the buffer
  /// or a sub-buffer of it lives.
  void* map();
  const void* map() const;
  template <class Pointer>
  Pointer map() {
    return reinterpret_cast<Pointer>(map());
  }
  template <class Pointer>
  Pointer map() const {
    return reinterpret_cast<Pointer>(map());
  }

  /// Flushes the host's cache for a range of the buffer, or for all of it, so that the host and the
  /// NPU see the same bytes.
  void sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset,
            detail::call_site where = detail::call_site::here());
  void sync(xclBOSyncDirection direction, detail::call_site where = detail::call_site::here()) {
    sync(direction, size(), 0, where);
  }

  /// Copies into the buffer, by default as many bytes as it has. A `sync` to the device must
  /// follow.
  void write(const void* source, std::size_t bytes, std::size_t offset);
  void write(const void* source) { write(source, size(), 0); }
  /// Copies out of the buffer, by default all of it. A `sync` from the device must come first.
  void read(void* target, std::size_t bytes, std::size_t offset,
            detail::call_site where = detail::call_site::here());
  void read(void* target, detail::call_site where = detail::call_site::here()) {
    read(target, size(), 0, where);
  }
  /// Copies from another buffer, by default all of it, and syncs both.
  void copy(const bo& source, std::size_t bytes, std::size_t source_offset = 0,
            std::size_t target_offset = 0);
  void copy(const bo& source) { copy(source, source.size()); }
};

}  // namespace xrt
