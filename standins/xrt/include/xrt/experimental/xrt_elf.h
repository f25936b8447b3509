#pragma once

#include <istream>

#include "../xrt_uuid.h"

namespace xrt {

class elf_impl;

/// A file from `aiecc`: instructions for a `module`, or a full ELF, which holds configurations and
/// sequences and needs no xclbin.
class elf : public detail::pimpl<elf_impl> {
 public:
  class kernel_impl;

  /// A device of a full ELF.
  class kernel : public detail::pimpl<kernel_impl> {
   public:
    class instance_impl;

    /// One of its sequences.
    class instance : public detail::pimpl<instance_impl> {
     public:
      using pimpl::pimpl;
      std::string get_name() const;
    };

    using pimpl::pimpl;
    std::string get_name() const;
    std::size_t get_num_args() const;
    std::vector<instance> get_instances() const;
  };

  elf() = default;
  explicit elf(const std::string& path);
  explicit elf(const char* path) : elf(std::string(path)) {}
  /// From the contents of such a file, which are copied.
  explicit elf(const std::string_view& contents);
  explicit elf(std::istream& contents);
  elf(const void* contents, std::size_t bytes);

  uuid get_cfg_uuid() const;
  bool is_full_elf() const;
  /// The columns that a full ELF needs.
  std::uint32_t get_partition_size() const;
  std::vector<kernel> get_kernels() const;
};

}  // namespace xrt
