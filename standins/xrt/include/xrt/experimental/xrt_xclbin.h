#pragma once

#include <iterator>

#include "../xrt_uuid.h"

namespace xrt {

class xclbin_impl;

/// The file that `aiecc` writes: a configuration of the array, under a kernel's name. A file that
/// was built for a real device is refused.
class xclbin : public detail::pimpl<xclbin_impl> {
 public:
  enum class target_type { hw, sw_emu, hw_emu };
  class mem_impl;
  class arg_impl;
  class ip_impl;
  class kernel_impl;

  /// A bank of memory: `HOST` for data, or `SRAM` for instructions.
  class mem : public detail::pimpl<mem_impl> {
   public:
    using pimpl::pimpl;
    std::string get_tag() const;
    std::uint64_t get_base_address() const;
    std::uint64_t get_size_kb() const;
    bool get_used() const;
    std::int32_t get_index() const;
  };

  /// An argument of a kernel: `opcode`, `instr`, `ninstr`, and then `bo0`, `bo1` and so on.
  class arg : public detail::pimpl<arg_impl> {
   public:
    using pimpl::pimpl;
    std::string get_name() const;
    /// Empty for a number.
    std::vector<mem> get_mems() const;
    std::uint64_t get_size() const;
    std::uint64_t get_offset() const;
    std::string get_host_type() const;
    std::size_t get_index() const;
  };

  /// The one instance of a kernel.
  class ip : public detail::pimpl<ip_impl> {
   public:
    using pimpl::pimpl;
    /// "kernel:instance".
    std::string get_name() const;
    std::size_t get_num_args() const;
    std::vector<arg> get_args() const;
    arg get_arg(std::int32_t index) const;
  };

  /// What the file says about a kernel. An `xrt::kernel` of that name runs it.
  class kernel : public detail::pimpl<kernel_impl> {
   public:
    using pimpl::pimpl;
    std::string get_name() const;
    std::vector<ip> get_cus() const;
    std::size_t get_num_args() const;
    std::vector<arg> get_args() const;
    arg get_arg(std::int32_t index) const;
  };

  xclbin() = default;
  explicit xclbin(const std::string& path);
  /// From the contents of such a file.
  explicit xclbin(const std::vector<char>& contents);
  explicit xclbin(const std::string_view& contents);
  explicit xclbin(const char* path) : xclbin(std::string(path)) {}

  std::vector<kernel> get_kernels() const;
  /// An empty object if there is none of that name.
  kernel get_kernel(const std::string& name) const;
  std::vector<ip> get_ips() const;
  std::vector<mem> get_mems() const;
  /// Empty, as an NPU has no platform to name.
  std::string get_xsa_name() const;
  uuid get_uuid() const;
  target_type get_target_type() const;
};

}  // namespace xrt
