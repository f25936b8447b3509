#pragma once

// The files that a build leaves for a host: an xclbin, an instruction ELF and a full ELF. They keep
// the device's file names, but hold designs in place of machine code.

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/module.hpp"

namespace ironsand {

struct Artifact {
  enum class Kind { xclbin, instruction_elf, full_elf };
  struct Kernel {
    /// Such as "MLIR_AIE". In a full ELF it is "device:sequence".
    std::string name;
    Design design;
  };

  /// Throws `KeyError`, with the names that it has.
  const Kernel& kernel(std::string_view name, Location where = {}) const;

  Kind kind;
  /// An instruction ELF has none.
  std::vector<Kernel> kernels = {};
  /// Only an instruction ELF has them.
  std::vector<std::uint32_t> instructions = {};
  /// A hash of the file, which is set when it is read.
  std::array<std::uint8_t, 16> uuid = {};
};

/// Every sequence of every device, as a kernel "device:sequence".
Artifact full_elf_of(const Module& module);
/// That of the design's module, or else the design alone as "NAME:sequence". Each run of that
/// starts from a load, as it does when a design is compiled with `full_elf`.
Artifact full_elf_of(const Design& design);

/// The design with each kernel's source inside it, so that its files can be copied anywhere.
Design with_kernel_sources(const Design& design);

std::string artifact_bytes(const Artifact& artifact);
void write_artifact(const Artifact& artifact, const std::filesystem::path& path,
                    Location where = {});

/// `name` is what messages call the bytes. A design file reads as an xclbin with the kernel
/// "MLIR_AIE". A file that was built for a device is `[unsupported]`, and so is one above 1 GiB.
Artifact parse_artifact(std::string_view bytes, std::string_view name, Location where = {});
Artifact read_artifact(const std::filesystem::path& path, Location where = {});

/// The text of `params.txt`: a count, and then "name index type kind" for each scratchpad
/// parameter.
std::string scratchpad_table(const Design& design);
/// The size of the buffer that a host writes those parameters into. 0 if the design needs none.
std::int64_t scratchpad_bytes(const Design& design);

}  // namespace ironsand
