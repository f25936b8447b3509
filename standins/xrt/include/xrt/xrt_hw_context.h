#pragma once

#include <map>

#include "experimental/xrt_elf.h"
#include "xrt_device.h"

namespace xrt {

class hw_context_impl;

/// An array with a design loaded. Its runs go in order, and its state lasts from one to the next.
class hw_context : public detail::pimpl<hw_context_impl> {
 public:
  /// Wishes for priority and speed. They decide how a driver shares a device, and change no result.
  using cfg_param_type = std::map<std::string, std::uint32_t>;
  using qos_type = cfg_param_type;
  enum class access_mode : std::uint8_t { exclusive = 0, shared = 1 };

  hw_context() = default;
  /// Loads an xclbin that was registered with the device.
  hw_context(const device& npu, const uuid& xclbin_id, access_mode mode);
  hw_context(const device& npu, const uuid& xclbin_id, const cfg_param_type& wishes);
  hw_context(const device& npu, const uuid& xclbin_id)
      : hw_context(npu, xclbin_id, access_mode::shared) {}
  /// Loads a full ELF.
  hw_context(const device& npu, const elf& file);
  hw_context(const device& npu, const elf& file, const cfg_param_type& wishes, access_mode mode);
  hw_context(const device& npu, const elf& file, const cfg_param_type& wishes)
      : hw_context(npu, file, wishes, access_mode::shared) {}
  /// Has no kernels until `add_config`.
  hw_context(const device& npu, const cfg_param_type& wishes, access_mode mode);
  hw_context(const device& npu, const cfg_param_type& wishes)
      : hw_context(npu, wishes, access_mode::shared) {}
  hw_context(const hw_context&) = default;
  hw_context(hw_context&&) = default;
  hw_context& operator=(const hw_context&) = default;
  hw_context& operator=(hw_context&&) = default;
  ~hw_context();

  /// Adds the kernels of another full ELF.
  void add_config(const elf& file);
  void update_qos(const qos_type& wishes);

  device get_device() const;
  uuid get_xclbin_uuid() const;
  /// An empty object if the context holds full ELFs.
  xclbin get_xclbin() const;
  access_mode get_mode() const;
};

}  // namespace xrt
