#pragma once

#include <any>

#include "detail/version.h"
#include "detail/xrt_mem.h"
#include "experimental/xrt_exception.h"
#include "experimental/xrt_xclbin.h"
#include "xrt_uuid.h"

using xclDeviceHandle = void*;

namespace xrt_core {
class device;
}

namespace xrt {
namespace info {

/// What `device::get_info` can be asked. The keys from `electrical` on give JSON.
enum class device : unsigned {
  bdf,
  interface_uuid,
  kdma,
  max_clock_frequency_mhz,
  m2m,
  name,
  nodma,
  offline,
  electrical,
  thermal,
  mechanical,
  memory,
  platform,
  pcie_info,
  host,
  aie,
  aie_shim,
  dynamic_regions,
  vmr,
  aie_mem,
};

/// The type of the answer to each key.
template <class Keys, Keys key>
struct param_traits {
  using return_type =
      std::conditional_t<key == Keys::m2m || key == Keys::nodma || key == Keys::offline, bool,
                         std::string>;
};
template <>
struct param_traits<device, device::interface_uuid> {
  using return_type = uuid;
};
template <>
struct param_traits<device, device::kdma> {
  using return_type = std::uint32_t;
};
template <>
struct param_traits<device, device::max_clock_frequency_mhz> {
  using return_type = unsigned long;
};

}  // namespace info

/// The virtual NPU that `IRONSAND_DEVICE` names. There is one, and its index is 0.
class device : public detail::pimpl<xrt_core::device> {
 public:
  device() = default;
  explicit device(unsigned index);
  explicit device(int index) : device(static_cast<unsigned>(index)) {}
  /// By the bus address that `xrt-smi examine` shows.
  explicit device(const std::string& bdf);
  device(const device&) = default;
  device(device&&) = default;
  device& operator=(const device&) = default;
  device& operator=(device&&) = default;
  ~device();

  template <info::device key>
  typename info::param_traits<info::device, key>::return_type get_info() const {
    using Answer = typename info::param_traits<info::device, key>::return_type;
    return std::any_cast<Answer>(get_info_std(key, {}));
  }

  /// Lets a `hw_context` be made from the file's identifier, which this returns.
  uuid register_xclbin(const xclbin& file);
  /// The older way to register a file, which also makes it the answer of `get_xclbin_uuid`.
  uuid load_xclbin(const xclbin& file);
  uuid load_xclbin(const std::string& path);
  uuid get_xclbin_uuid() const;

  operator xclDeviceHandle() const;
  /// Lets go of the device, as if this object had been default-constructed.
  void reset();

 private:
  std::any get_info_std(info::device key, const detail::abi& release) const;
};

bool operator==(const device& a, const device& b);
inline bool operator!=(const device& a, const device& b) { return !(a == b); }

}  // namespace xrt
