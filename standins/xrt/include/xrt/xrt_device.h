#pragma once

/// @file
/// Opens the virtual NPU as an XRT device.

#include <any>

#include "detail/version.h"
#include "detail/xrt_mem.h"
#include "experimental/xrt_exception.h"
#include "experimental/xrt_xclbin.h"
#include "xrt_uuid.h"

/// An opaque pointer to an open device, to which `xrt::device` converts.
using xclDeviceHandle = void*;

namespace xrt_core {
class device;
}

namespace xrt {
namespace info {

/// What `device::get_info` can be asked. The virtual NPU has no clock, sensors or platform to
/// report, so the keys for those throw `[unsupported]`.
enum class device : unsigned {
  bdf,                      ///< Its PCI address, as text.
  interface_uuid,           ///< Its platform's identifier, which is null here.
  kdma,                     ///< How many copy engines it has, which is 0 here.
  max_clock_frequency_mhz,  ///< Its highest clock rate. This throws here.
  m2m,                      ///< Whether it copies between banks by itself, which is false here.
  name,                     ///< "NPU Phoenix" for NPU1, or "NPU Strix" for NPU2.
  nodma,                    ///< Whether its platform lacks a DMA engine, which is false here.
  offline,                  ///< Whether it is being reset, which is false here.
  electrical,               ///< Its power sensors. This throws here.
  thermal,                  ///< Its temperature sensors. This throws here.
  mechanical,               ///< The speeds of its fans. This throws here.
  memory,                   ///< The use of its banks. This throws here.
  platform,                 ///< The description of its board. This throws here.
  pcie_info,                ///< The details of its bus link. This throws here.
  host,                     ///< The description of the machine. This throws here.
  aie,                      ///< The status of its cores. This throws here.
  aie_shim,                 ///< The status of its shims. This throws here.
  dynamic_regions,          ///< What is loaded on it. This throws here.
  vmr,                      ///< The status of its management firmware. This throws here.
  aie_mem,                  ///< The status of its memory tiles. This throws here.
};

/// Gives the type of the answer of `device::get_info` to each key.
template <class Keys, Keys key>
struct param_traits {
  /// A `bool` for the keys that ask a question, and otherwise text.
  using return_type =
      std::conditional_t<key == Keys::m2m || key == Keys::nodma || key == Keys::offline, bool,
                         std::string>;
};
/// Gives the type of the answer for the platform's identifier.
template <>
struct param_traits<device, device::interface_uuid> {
  /// The answer is an identifier, and not its text.
  using return_type = uuid;
};
/// Gives the type of the answer for the copy engines.
template <>
struct param_traits<device, device::kdma> {
  /// The answer is a count.
  using return_type = std::uint32_t;
};
/// Gives the type of the answer for the clock rate.
template <>
struct param_traits<device, device::max_clock_frequency_mhz> {
  /// The answer is a number of megahertz.
  using return_type = unsigned long;
};

}  // namespace info

/// A handle to the virtual NPU that `IRONSAND_DEVICE` names. There is only one, so all open handles
/// share it.
class device : public detail::pimpl<xrt_core::device> {
 public:
  /// Makes an empty handle, which is not open.
  device() = default;
  /// Opens the virtual NPU. Throws unless `index` is 0.
  explicit device(unsigned index);
  explicit device(int index) : device(static_cast<unsigned>(index)) {}
  /// Opens the virtual NPU by the bus address that `xrt-smi examine` shows. Throws for another
  /// address.
  explicit device(const std::string& bdf);
  device(const device&) = default;
  device(device&&) = default;
  device& operator=(const device&) = default;
  device& operator=(device&&) = default;
  ~device();

  /// Returns one fact about the device, as in `get_info<info::device::name>()`.
  template <info::device key>
  typename info::param_traits<info::device, key>::return_type get_info() const {
    using Answer = typename info::param_traits<info::device, key>::return_type;
    return std::any_cast<Answer>(get_info_std(key, {}));
  }

  /// Makes a file known to the device, and returns its identifier, from which a `hw_context` can
  /// then be made.
  uuid register_xclbin(const xclbin& file);
  /// Registers a file in the older way, which also makes it the answer of `get_xclbin_uuid`.
  uuid load_xclbin(const xclbin& file);
  uuid load_xclbin(const std::string& path);
  /// Returns the identifier of the file that `load_xclbin` last loaded, or the null one.
  uuid get_xclbin_uuid() const;

  /// Converts to the opaque pointer that older functions take. It is null for an empty handle.
  operator xclDeviceHandle() const;
  /// Lets go of the device, as if this object had been default-constructed.
  void reset();

 private:
  std::any get_info_std(info::device key, const detail::abi& release) const;
};

/// Two handles are equal if both are open, or if both are empty.
bool operator==(const device& a, const device& b);
/// Two handles differ if one is open and the other is empty.
inline bool operator!=(const device& a, const device& b) { return !(a == b); }

}  // namespace xrt
