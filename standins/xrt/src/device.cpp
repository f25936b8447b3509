// The device, its identifiers, and the contexts that are made on it.

#include <charconv>

#include "ironsand/device/device.hpp"
#include "states.hpp"
#include "xrt/experimental/xrt_ini.h"
#include "xrt/experimental/xrt_system.h"
#include "xrt/experimental/xrt_version.h"

namespace xrt {

using ironsand::host::refuse;
using ironsand::host::state_of;

namespace {

constexpr std::string_view bus_address = "0000:00:00.1";

/// Every handle shares the one device, so a file that one registers is known to all.
std::shared_ptr<xrt_core::device> open_device() {
  static std::mutex mutex;
  static auto& shared = *new std::weak_ptr<xrt_core::device>;
  ironsand::attached_device();  // A wrong name is refused now, and not at the first run.
  const std::lock_guard lock(mutex);
  std::shared_ptr<xrt_core::device> open = shared.lock();
  if (!open) shared = open = std::make_shared<xrt_core::device>();
  return open;
}

std::atomic<int> open_contexts = 0;

bool is_npu1() {
  return ironsand::attached_device().architecture() == ironsand::Architecture::aie2;
}

}  // namespace

hw_context_impl::hw_context_impl() {
  // These are the most that upstream's runtime keeps open, because its driver refuses more.
  const int most = is_npu1() ? 6 : 32;
  if (++open_contexts <= most) return;
  const auto nowhere = ironsand::Location::unknown();
  ironsand::host::report_finding(
      {ironsand::Kind::invalid,
       nowhere,
       fmt::format("the host has more than {} contexts open, which the driver of {} can refuse",
                   most, is_npu1() ? "npu1" : "npu2"),
       {{nowhere, "let go of a context that is idle, and of its kernels and runs"}}},
      "contexts");
}

hw_context_impl::~hw_context_impl() {
  queue->awaited = queue->started.load();
  --open_contexts;
}

uuid::uuid(const std::string& text) {
  std::string digits = text;
  std::erase(digits, '-');
  bool is_valid = text.empty() || digits.size() == 2 * sizeof bytes_;
  for (std::size_t i = 0; is_valid && i < digits.size(); i += 2)
    is_valid = std::from_chars(&digits[i], &digits[i + 2], bytes_[i / 2], 16).ptr == &digits[i + 2];
  if (!is_valid) refuse("{:?} is not a UUID, which has 32 hexadecimal digits", text);
}

std::string uuid::to_string() const {
  std::string text = fmt::format("{:02x}", fmt::join(bytes_, ""));
  for (const std::size_t place : {20, 16, 12, 8}) text.insert(place, 1, '-');
  return text;
}

device::device(unsigned index) : pimpl(open_device()) {
  if (index != 0) refuse("there is no device {}; the one virtual NPU has the index 0", index);
}

device::device(const std::string& bdf) : pimpl(open_device()) {
  // XRT takes an index as text too, and an address without its domain.
  if (bdf != "0" && bdf != bus_address && bdf != bus_address.substr(5))
    refuse("there is no device at {:?}; the one virtual NPU is at {}", bdf, bus_address);
}

device::~device() = default;

uuid device::register_xclbin(const xclbin& file) {
  xrt_core::device& self = state_of(*this, "device");
  const std::lock_guard lock(self.mutex);
  return self.registered.insert_or_assign(file.get_uuid(), file).first->first;
}

uuid device::load_xclbin(const xclbin& file) {
  const uuid id = register_xclbin(file);
  const std::lock_guard lock(handle->mutex);
  return handle->loaded = id;
}

uuid device::load_xclbin(const std::string& path) { return load_xclbin(xclbin(path)); }

uuid device::get_xclbin_uuid() const {
  xrt_core::device& self = state_of(*this, "device");
  const std::lock_guard lock(self.mutex);
  return self.loaded;
}

device::operator xclDeviceHandle() const { return handle.get(); }

void device::reset() { handle.reset(); }

std::any device::get_info_std(info::device key, const detail::abi& /*release*/) const {
  state_of(*this, "device");
  switch (key) {
    case info::device::bdf:
      return std::string(bus_address);
    case info::device::name:
      return std::string(is_npu1() ? "NPU Phoenix" : "NPU Strix");
    case info::device::interface_uuid:
      return uuid();
    case info::device::kdma:
      return std::uint32_t{0};
    case info::device::m2m:
    case info::device::nodma:
    case info::device::offline:
      return false;
    default:
      ironsand::fail(ironsand::Kind::unsupported, ironsand::Location::unknown(),
                     "xrt::device::get_info of key {}: the virtual NPU has a name and an address, "
                     "but no clock, sensors or platform to report",
                     static_cast<unsigned>(key));
  }
}

bool operator==(const device& a, const device& b) { return a.get_handle() == b.get_handle(); }

hw_context::hw_context(const device& npu, const cfg_param_type& /*wishes*/, access_mode mode)
    : pimpl(std::make_shared<hw_context_impl>()) {
  state_of(npu, "device");
  handle->npu = npu;
  handle->mode = mode;
}

hw_context::hw_context(const device& npu, const uuid& xclbin_id, access_mode mode)
    : hw_context(npu, cfg_param_type(), mode) {
  xrt_core::device& owner = *npu.get_handle();
  std::unique_lock lock(owner.mutex);
  const auto found = owner.registered.find(xclbin_id);
  if (found == owner.registered.end()) {
    refuse(
        "the xclbin {} is not registered; call the device's register_xclbin before making a "
        "context from it",
        xclbin_id.to_string());
  }
  handle->configuration = found->second;
  lock.unlock();
  handle->loaded.push_back(
      std::make_unique<ironsand::Context>(handle->configuration.get_handle()->file));
}

hw_context::hw_context(const device& npu, const uuid& xclbin_id, const cfg_param_type& /*wishes*/)
    : hw_context(npu, xclbin_id) {}

hw_context::hw_context(const device& npu, const elf& file, const cfg_param_type& wishes,
                       access_mode mode)
    : hw_context(npu, wishes, mode) {
  add_config(file);
}

hw_context::hw_context(const device& npu, const elf& file)
    : hw_context(npu, file, {}, access_mode::shared) {}

hw_context::~hw_context() = default;

void hw_context::add_config(const elf& file) {
  hw_context_impl& self = state_of(*this, "hw_context");
  if (!file.is_full_elf()) {
    refuse(
        "a context needs a full ELF, from aiecc --get-full-elf; this one holds only "
        "instructions, which go in an xrt::module beside an xclbin");
  }
  if (self.configuration) refuse("a full ELF cannot be added to the context of an xclbin");
  const std::lock_guard lock(self.mutex);
  self.loaded.push_back(std::make_unique<ironsand::Context>(file.get_handle()->file));
}

void hw_context::update_qos(const qos_type& /*wishes*/) { state_of(*this, "hw_context"); }

device hw_context::get_device() const { return state_of(*this, "hw_context").npu; }

xclbin hw_context::get_xclbin() const { return state_of(*this, "hw_context").configuration; }

uuid hw_context::get_xclbin_uuid() const { return get_xclbin() ? get_xclbin().get_uuid() : uuid(); }

hw_context::access_mode hw_context::get_mode() const { return state_of(*this, "hw_context").mode; }

unsigned system::enumerate_devices() { return 1; }

void ini::set(const std::string& /*key*/, const std::string& /*value*/) {}

unsigned version::code() { return XRT_VERSION_CODE; }
unsigned version::major() { return XRT_MAJOR(XRT_VERSION_CODE); }
unsigned version::minor() { return XRT_MINOR(XRT_VERSION_CODE); }
unsigned version::patch() { return 0; }

}  // namespace xrt
