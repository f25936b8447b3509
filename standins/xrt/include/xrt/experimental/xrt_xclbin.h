#pragma once

/// @file
/// Opens the xclbin files that `aiecc` writes, and describes what they hold.

#include <iterator>

#include "../xrt_uuid.h"

namespace xrt {

class xclbin_impl;

/// A file from `aiecc` that holds a configuration of the array under a kernel's name. In XRT, a
/// kernel is a whole design, and not a function that a core calls.
class xclbin : public detail::pimpl<xclbin_impl> {
 public:
  /// What a file was built to run on.
  enum class target_type {
    hw,      ///< Real hardware. Every file says this here, so that hosts take their usual path.
    sw_emu,  ///< AMD's software emulator.
    hw_emu,  ///< AMD's hardware simulator.
  };
  class mem_impl;
  class arg_impl;
  class ip_impl;
  class kernel_impl;

  /// A bank of memory: `HOST` for data, or `SRAM` for instructions.
  class mem : public detail::pimpl<mem_impl> {
   public:
    using pimpl::pimpl;
    /// Returns "HOST" for the bank of data, and "SRAM" for that of instructions.
    std::string get_tag() const;
    /// Returns a fixed address, which has no meaning on the virtual NPU.
    std::uint64_t get_base_address() const;
    /// Returns the bank's nominal size in KiB. It does not limit the buffers that can be made.
    std::uint64_t get_size_kb() const;
    /// Returns true, since every design uses both banks.
    bool get_used() const;
    /// Returns the bank's number, which `xrt::kernel::group_id` also gives.
    std::int32_t get_index() const;
  };

  /// Describes one argument of a kernel. They are `opcode`, `instr`, `ninstr`, and then the buffers
  /// `bo0`, `bo1` and so on.
  class arg : public detail::pimpl<arg_impl> {
   public:
    using pimpl::pimpl;
    /// Returns the name by which `xrt::run::set_arg` can set it, such as "bo0".
    std::string get_name() const;
    /// Returns the bank that its buffer belongs in. The list is empty for a number.
    std::vector<mem> get_mems() const;
    /// Returns the bytes that it takes in a command: 4 for `ninstr`, and otherwise 8.
    std::uint64_t get_size() const;
    /// Returns where it lies among a command's arguments, in bytes.
    std::uint64_t get_offset() const;
    /// Returns its C type as text, such as "uint64_t" or "void*".
    std::string get_host_type() const;
    /// Returns its position among the kernel's arguments, from 0.
    std::size_t get_index() const;
  };

  /// An instance of a kernel, which XRT also calls a compute unit. Each kernel has exactly one.
  class ip : public detail::pimpl<ip_impl> {
   public:
    using pimpl::pimpl;
    /// Returns the kernel's name followed by ":MLIRAIE".
    std::string get_name() const;
    /// Returns the same count as its kernel does.
    std::size_t get_num_args() const;
    /// Returns a description of each of its kernel's arguments, in order.
    std::vector<arg> get_args() const;
    /// Returns a description of one argument. Throws if there is none at `index`.
    arg get_arg(std::int32_t index) const;
  };

  /// What the file says about a kernel. An `xrt::kernel` of that name runs it.
  class kernel : public detail::pimpl<kernel_impl> {
   public:
    using pimpl::pimpl;
    /// Returns the name under which an `xrt::kernel` opens it.
    std::string get_name() const;
    /// Returns a list that holds its one instance.
    std::vector<ip> get_cus() const;
    /// Counts the three leading arguments and the buffers. There are at least five buffers, however
    /// few the sequence takes.
    std::size_t get_num_args() const;
    /// Returns a description of each argument, in order.
    std::vector<arg> get_args() const;
    /// Returns a description of one argument. Throws if there is none at `index`.
    arg get_arg(std::int32_t index) const;
  };

  /// Makes an empty handle, which converts to false.
  xclbin() = default;
  /// Reads the file at `path`. Throws if it is an ELF, or was built for a real device.
  explicit xclbin(const std::string& path);
  /// Reads the contents of such a file from memory. A `string_view` is taken as the contents, and
  /// not as a path.
  explicit xclbin(const std::vector<char>& contents);
  explicit xclbin(const std::string_view& contents);
  /// Reads the file at `path`, given as a C string.
  explicit xclbin(const char* path) : xclbin(std::string(path)) {}

  /// Returns a description of each design in the file.
  std::vector<kernel> get_kernels() const;
  /// Returns the description of the kernel called `name`, or an empty handle if there is none.
  kernel get_kernel(const std::string& name) const;
  /// Returns the one instance of each kernel.
  std::vector<ip> get_ips() const;
  /// Returns the two banks: first the one for data, then the one for instructions.
  std::vector<mem> get_mems() const;
  /// Returns empty text, since an NPU has no platform to name.
  std::string get_xsa_name() const;
  /// Returns the hash by which a `hw_context` finds this file once it is registered.
  uuid get_uuid() const;
  /// Always returns `target_type::hw`.
  target_type get_target_type() const;
};

}  // namespace xrt
