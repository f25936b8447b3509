#pragma once

/// @file
/// Opens the ELF files that `aiecc` writes.

#include <istream>

#include "../xrt_uuid.h"

namespace xrt {

class elf_impl;

/// An ELF file from `aiecc`. It holds either only instructions, for a `module`, or configurations
/// together with their sequences. The second sort is called a full ELF, and needs no xclbin.
class elf : public detail::pimpl<elf_impl> {
 public:
  class kernel_impl;

  /// One configuration of the array in a full ELF, which MLIR calls a device.
  class kernel : public detail::pimpl<kernel_impl> {
   public:
    class instance_impl;

    /// One of the sequences that can run on that configuration.
    class instance : public detail::pimpl<instance_impl> {
     public:
      using pimpl::pimpl;
      /// Returns the sequence's symbol in MLIR, which follows the colon in a kernel's full name.
      std::string get_name() const;
    };

    using pimpl::pimpl;
    /// Returns the device's symbol in MLIR, which comes before the colon in a kernel's full name.
    std::string get_name() const;
    /// Returns how many parameters its first sequence takes.
    std::size_t get_num_args() const;
    /// Returns an entry for each of its sequences.
    std::vector<instance> get_instances() const;
  };

  /// Makes an empty handle, which converts to false.
  elf() = default;
  /// Reads the file at `path`. Throws if it is an xclbin, or was built for a real device.
  explicit elf(const std::string& path);
  explicit elf(const char* path) : elf(std::string(path)) {}
  /// Copies the contents of such a file from memory or from a stream. A `string_view` is taken as
  /// the contents, and not as a path.
  explicit elf(const std::string_view& contents);
  explicit elf(std::istream& contents);
  elf(const void* contents, std::size_t bytes);

  /// Returns the hash that identifies this file.
  uuid get_cfg_uuid() const;
  /// Returns true if the file holds configurations, and false if it holds only instructions.
  bool is_full_elf() const;
  /// Returns how many columns its widest configuration needs. Throws unless it is a full ELF.
  std::uint32_t get_partition_size() const;
  /// Returns an entry for each configuration in the file.
  std::vector<kernel> get_kernels() const;
};

}  // namespace xrt
