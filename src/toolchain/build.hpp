#pragma once

// Between reading a module and writing its files, `aiecc` links each core's kernels. It also
// refuses whatever a device's build would.

#include <filesystem>
#include <vector>

#include "design/module.hpp"
#include "ironsand/design/module.hpp"

namespace ironsand::toolchain {

/// Reads MLIR. Messages name the file by its whole path, since a host may run in another folder.
ir::Module read_module(const std::filesystem::path& file);

/// Gives the device's kernels the sources in their objects, which lie in one of the folders.
void link_device(ir::Configuration& device, const std::vector<std::filesystem::path>& folders);

/// Throws what the device's compiler would refuse, even if it could run here with a warning. With
/// `builds_kernels` that includes what its linker would, and the kernels are then in the cache.
void check_buildable(const Design& design, bool builds_kernels);

/// Whether any of the device's sequences loads another device.
bool loads_devices(const ir::Configuration& device);

}  // namespace ironsand::toolchain
