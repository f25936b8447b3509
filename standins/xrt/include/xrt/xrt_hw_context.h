#pragma once

/// @file
/// Loads a design onto the NPU for XRT's kernels to run on.

#include <map>

#include "experimental/xrt_elf.h"
#include "xrt_device.h"

namespace xrt {

class hw_context_impl;

/// An array of tiles with a design loaded. Its runs execute in order, and its state lasts from one
/// to the next. Having more than 32 open, or 6 on NPU1, is reported because a driver can refuse
/// them.
class hw_context : public detail::pimpl<hw_context_impl> {
 public:
  /// Wishes for priority and speed, by name. They decide how a driver shares a device, and are
  /// ignored here.
  using cfg_param_type = std::map<std::string, std::uint32_t>;
  /// Another name for `cfg_param_type`, which stands for quality of service.
  using qos_type = cfg_param_type;
  /// Whether other contexts may use the same hardware. Here each context has an array of its own
  /// either way.
  enum class access_mode : std::uint8_t {
    exclusive = 0,  ///< No other context may.
    shared = 1,     ///< Others may take turns with this one.
  };

  /// Makes an empty handle, which converts to false.
  hw_context() = default;
  /// Loads an xclbin. Throws unless `device::register_xclbin` has been called for it.
  hw_context(const device& npu, const uuid& xclbin_id, access_mode mode);
  hw_context(const device& npu, const uuid& xclbin_id, const cfg_param_type& wishes);
  hw_context(const device& npu, const uuid& xclbin_id)
      : hw_context(npu, xclbin_id, access_mode::shared) {}
  /// Loads a full ELF. Throws if the file holds only instructions.
  hw_context(const device& npu, const elf& file);
  hw_context(const device& npu, const elf& file, const cfg_param_type& wishes, access_mode mode);
  hw_context(const device& npu, const elf& file, const cfg_param_type& wishes)
      : hw_context(npu, file, wishes, access_mode::shared) {}
  /// Makes a context that has no kernels until `add_config` is called.
  hw_context(const device& npu, const cfg_param_type& wishes, access_mode mode);
  hw_context(const device& npu, const cfg_param_type& wishes)
      : hw_context(npu, wishes, access_mode::shared) {}
  hw_context(const hw_context&) = default;
  hw_context(hw_context&&) = default;
  hw_context& operator=(const hw_context&) = default;
  hw_context& operator=(hw_context&&) = default;
  ~hw_context();

  /// Adds the kernels of another full ELF. Throws if the context was made from an xclbin.
  void add_config(const elf& file);
  /// Accepts new wishes for priority and speed, and ignores them.
  void update_qos(const qos_type& wishes);

  /// Returns the handle that the context was made with.
  device get_device() const;
  /// Returns the identifier of the loaded xclbin, or the null one if the context holds full ELFs.
  uuid get_xclbin_uuid() const;
  /// Returns the loaded file, or an empty handle if the context holds full ELFs.
  xclbin get_xclbin() const;
  /// Returns whether the context was made as exclusive or as shared.
  access_mode get_mode() const;
};

}  // namespace xrt
