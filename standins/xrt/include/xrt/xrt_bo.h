#pragma once

#include "detail/pimpl.h"
#include "detail/xrt_mem.h"

using xclDeviceHandle = void*;
using xrtBufferFlags = std::uint64_t;
using xrtMemoryGroup = std::uint32_t;

namespace xrt {

using memory_group = xrtMemoryGroup;
class device;
class hw_context;
class bo_impl;

/// A buffer object: memory that the host and the NPU share. The NPU does not see the host's cache,
/// so the host must `sync` after it writes and before it reads. A missing `sync` is a finding.
class bo : public detail::pimpl<bo_impl> {
 public:
  enum class flags : std::uint32_t {
    normal = 0,
    cacheable = XRT_BO_FLAGS_CACHEABLE,
    device_only = XRT_BO_FLAGS_DEV_ONLY,
    host_only = XRT_BO_FLAGS_HOST_ONLY,
    p2p = XRT_BO_FLAGS_P2P,
    svm = XRT_BO_FLAGS_SVM,
  };
  using export_handle = std::int32_t;

  bo() = default;
  /// New memory, filled with zeros. `group` is what `kernel::group_id` gives for the argument.
  bo(const device& npu, std::size_t bytes, flags kind, memory_group group);
  bo(const device& npu, std::size_t bytes, memory_group group);
  bo(const hw_context& context, std::size_t bytes, flags kind, memory_group group);
  bo(const hw_context& context, std::size_t bytes, memory_group group);
  bo(xclDeviceHandle npu, std::size_t bytes, flags kind, memory_group group);
  bo(xclDeviceHandle npu, std::size_t bytes, xrtBufferFlags kind, memory_group group)
      : bo(npu, bytes, static_cast<flags>(kind), group) {}
  /// The host's own memory, which must start on a page and outlive the buffer.
  bo(const device& npu, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(const device& npu, void* memory, std::size_t bytes, memory_group group);
  bo(const hw_context& context, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(const hw_context& context, void* memory, std::size_t bytes, memory_group group);
  bo(xclDeviceHandle npu, void* memory, std::size_t bytes, flags kind, memory_group group);
  bo(xclDeviceHandle npu, void* memory, std::size_t bytes, xrtBufferFlags kind, memory_group group)
      : bo(npu, memory, bytes, static_cast<flags>(kind), group) {}
  /// A sub-buffer: a part of the parent's memory, which it keeps alive.
  bo(const bo& parent, std::size_t bytes, std::size_t offset);
  explicit bo(std::shared_ptr<bo_impl> state) : pimpl(std::move(state)) {}
  bo(const bo&) = default;
  bo(bo&&) = default;
  bo& operator=(const bo&) = default;
  bo& operator=(bo&&) = default;
  ~bo();

  bool operator==(const bo& other) const { return handle == other.handle; }

  /// In bytes.
  std::size_t size() const;
  /// Where the NPU sees the buffer, which is where the host does.
  std::uint64_t address() const;
  memory_group get_memory_group() const;
  flags get_flags() const;
  /// Sharing a buffer with another process is `[unsupported]`.
  export_handle export_buffer();

  /// The memory, which stays valid for as long as the buffer or a sub-buffer of it lives.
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

  /// Flushes the cache lines of a range.
  void sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset,
            detail::call_site where = detail::call_site::here());
  void sync(xclBOSyncDirection direction, detail::call_site where = detail::call_site::here()) {
    sync(direction, size(), 0, where);
  }

  /// Copies into the buffer. A `sync` must follow.
  void write(const void* source, std::size_t bytes, std::size_t offset);
  void write(const void* source) { write(source, size(), 0); }
  /// Copies out of the buffer. A `sync` must come first.
  void read(void* target, std::size_t bytes, std::size_t offset,
            detail::call_site where = detail::call_site::here());
  void read(void* target, detail::call_site where = detail::call_site::here()) {
    read(target, size(), 0, where);
  }
  /// Copies from another buffer, and syncs both.
  void copy(const bo& source, std::size_t bytes, std::size_t source_offset = 0,
            std::size_t target_offset = 0);
  void copy(const bo& source) { copy(source, source.size()); }
};

}  // namespace xrt
