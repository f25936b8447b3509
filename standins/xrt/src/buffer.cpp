// Buffer objects: making them, and copying in and out.

#include <cstring>
#include <limits>

#include "borrowed_buffer.hpp"
#include "os/memory.hpp"
#include "states.hpp"

namespace xrt {

using ironsand::ByteRange;
using ironsand::host::Allocation;
using ironsand::host::location_of;
using ironsand::host::refuse;
using ironsand::host::state_of;

namespace {

std::int64_t checked_size(std::size_t bytes) {
  const auto size = static_cast<std::int64_t>(bytes);
  if (size <= 0) refuse("a buffer cannot have {} bytes", size);
  return size;
}

/// `memory` is the host's own, if it is given.
std::shared_ptr<bo_impl> new_buffer(xclDeviceHandle npu, std::optional<void*> memory,
                                    std::size_t bytes, bo::flags kind, memory_group group) {
  if (npu == nullptr) refuse("a buffer needs an open device, such as xrt::device(0)");
  const std::int64_t size = checked_size(bytes);
  const auto page = ironsand::os::page_bytes();
  if (memory && (*memory == nullptr || reinterpret_cast<std::uintptr_t>(*memory) % page != 0)) {
    refuse("a buffer in the host's own memory must start at a multiple of {} bytes, and not at {}",
           page, *memory);
  }
  auto allocation =
      memory ? std::make_shared<Allocation>(*memory, size) : std::make_shared<Allocation>(size);
  return std::make_shared<bo_impl>(bo_impl{std::move(allocation), 0, size, kind, group});
}

}  // namespace

ByteRange bo_impl::locate(std::size_t start, std::size_t length, std::string_view action,
                          ironsand::Location where) const {
  const auto size = static_cast<std::size_t>(bytes);
  if (start > size || length > size - start) {
    ironsand::fail(ironsand::Kind::out_of_bounds, where,
                   "cannot {} {} bytes at offset {} of a buffer that has {}", action, length, start,
                   size);
  }
  const std::int64_t begin = offset + static_cast<std::int64_t>(start);
  return {begin, begin + static_cast<std::int64_t>(length)};
}

bo::bo(xclDeviceHandle npu, std::size_t bytes, flags kind, memory_group group)
    : pimpl(new_buffer(npu, std::nullopt, bytes, kind, group)) {}
bo::bo(const device& npu, std::size_t bytes, flags kind, memory_group group)
    : bo(static_cast<xclDeviceHandle>(npu), bytes, kind, group) {}
bo::bo(const device& npu, std::size_t bytes, memory_group group)
    : bo(npu, bytes, flags::normal, group) {}
bo::bo(const hw_context& context, std::size_t bytes, flags kind, memory_group group)
    : bo(context.get_device(), bytes, kind, group) {}
bo::bo(const hw_context& context, std::size_t bytes, memory_group group)
    : bo(context, bytes, flags::normal, group) {}

bo::bo(xclDeviceHandle npu, void* memory, std::size_t bytes, flags kind, memory_group group)
    : pimpl(new_buffer(npu, memory, bytes, kind, group)) {}
bo::bo(const device& npu, void* memory, std::size_t bytes, flags kind, memory_group group)
    : bo(static_cast<xclDeviceHandle>(npu), memory, bytes, kind, group) {}
bo::bo(const device& npu, void* memory, std::size_t bytes, memory_group group)
    : bo(npu, memory, bytes, flags::normal, group) {}
bo::bo(const hw_context& context, void* memory, std::size_t bytes, flags kind, memory_group group)
    : bo(context.get_device(), memory, bytes, kind, group) {}
bo::bo(const hw_context& context, void* memory, std::size_t bytes, memory_group group)
    : bo(context, memory, bytes, flags::normal, group) {}

bo::bo(const bo& parent, std::size_t bytes, std::size_t offset)
    : pimpl(std::make_shared<bo_impl>(state_of(parent, "bo"))) {
  const ByteRange range = handle->locate(offset, bytes, "make a sub-buffer of");
  handle->parent_offset = std::exchange(handle->offset, range.begin);
  handle->bytes = range.end - range.begin;
}

bo::~bo() = default;

std::size_t bo::size() const { return state_of(*this, "bo").bytes; }
std::uint64_t bo::address() const { return reinterpret_cast<std::uintptr_t>(map()); }
memory_group bo::get_memory_group() const { return state_of(*this, "bo").group; }
bo::flags bo::get_flags() const { return state_of(*this, "bo").kind; }
void* bo::map() { return state_of(*this, "bo").data(); }
const void* bo::map() const { return state_of(*this, "bo").data(); }

bo::export_handle bo::export_buffer() {
  ironsand::fail(
      ironsand::Kind::unsupported, ironsand::Location::unknown(),
      "xrt::bo::export_buffer: a buffer cannot be shared with another process or driver");
}

void bo::sync(xclBOSyncDirection direction, std::size_t bytes, std::size_t offset,
              detail::call_site where) {
  const bo_impl& self = state_of(*this, "bo");
  const ironsand::Location line = location_of(where);
  if (direction != XCL_BO_SYNC_BO_TO_DEVICE && direction != XCL_BO_SYNC_BO_FROM_DEVICE)
    ironsand::reject(line, "an NPU's buffer is synced TO_DEVICE or FROM_DEVICE; GMIO is Versal's");
  self.allocation->flush(self.locate(offset, bytes, "sync", line),
                         direction == XCL_BO_SYNC_BO_FROM_DEVICE, line);
}

void bo::write(const void* source, std::size_t bytes, std::size_t offset) {
  const bo_impl& self = state_of(*this, "bo");
  self.locate(offset, bytes, "write");
  if (bytes > 0) std::memmove(self.data() + offset, source, bytes);
}

void bo::read(void* target, std::size_t bytes, std::size_t offset, detail::call_site where) {
  const bo_impl& self = state_of(*this, "bo");
  const ironsand::Location line = location_of(where);
  self.allocation->check_read(self.locate(offset, bytes, "read", line), line);
  if (bytes > 0) std::memmove(target, self.data() + offset, bytes);
}

void bo::copy(const bo& source, std::size_t bytes, std::size_t source_offset,
              std::size_t target_offset) {
  if (bytes == 0) refuse("cannot copy 0 bytes between buffers");
  state_of(source, "bo").locate(source_offset, bytes, "copy");
  state_of(*this, "bo").locate(target_offset, bytes, "copy");
  bo(source).sync(XCL_BO_SYNC_BO_FROM_DEVICE, bytes, source_offset, {});
  write(source.map<const char*>() + source_offset, bytes, target_offset);
  sync(XCL_BO_SYNC_BO_TO_DEVICE, bytes, target_offset, {});
}

ext::bo::bo(const device& npu, std::size_t bytes) : xrt::bo(npu, bytes, flags::host_only, 0) {}
ext::bo::bo(const device& npu, std::size_t bytes, access_mode /*access*/) : bo(npu, bytes) {}
ext::bo::bo(const hw_context& context, std::size_t bytes) : bo(context.get_device(), bytes) {}
ext::bo::bo(const hw_context& context, std::size_t bytes, access_mode /*access*/)
    : bo(context, bytes) {}
ext::bo::bo(const device& npu, void* memory, std::size_t bytes)
    : xrt::bo(npu, memory, bytes, flags::host_only, 0) {}
ext::bo::bo(const device& npu, void* memory, std::size_t bytes, access_mode /*access*/)
    : bo(npu, memory, bytes) {}

}  // namespace xrt

xrt::bo ironsand::host::borrowed_buffer(const std::shared_ptr<void>& memory, std::size_t bytes) {
  const std::int64_t size = xrt::checked_size(bytes);
  auto allocation = std::make_shared<Allocation>(memory.get(), size, memory);
  return xrt::bo(std::make_shared<xrt::bo_impl>(
      xrt::bo_impl{std::move(allocation), 0, size, xrt::bo::flags::host_only, host_bank}));
}
