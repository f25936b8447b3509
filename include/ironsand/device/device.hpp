#pragma once

/// @file
/// The NPUs that a design can be built for, the limits of their tiles, and the choice of the
/// current one.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ironsand/core/location.hpp"

namespace ironsand {

/// The generation of the AI Engine, which decides a core's instructions and the array's width.
enum class Architecture {
  aie2,   ///< NPU1, as in Phoenix and Hawk Point processors.
  aie2p,  ///< NPU2, as in Strix and Krackan processors.
};

/// The three sorts of tile that each column of the array has.
enum class TileKind {
  core,    ///< Has a processor, which runs a worker, and 64 KiB of memory.
  memory,  ///< Has 512 KiB of memory and no processor. It holds data between shims and cores.
  shim,    ///< Moves data between the host's memory and the array.
};

/// Returns "core tile", "memory tile" or "shim tile", as messages print it.
std::string_view name_of(TileKind kind);

/// The resources of one tile. They are the same on both architectures.
struct TileLimits {
  /// The size of its data memory, which is 0 for a shim.
  std::int64_t memory_bytes;
  /// How many hardware locks it has for its fifos and explicit locks together.
  int locks;
  int dma_channels;  ///< How many DMA channels it has in each direction.
  /// How many buffer descriptors its DMA channels share.
  int descriptors;
  /// How many dimensions the pattern of one descriptor may have.
  int descriptor_dims;
  std::int64_t descriptor_words;  ///< The longest transfer of one descriptor, in 32-bit words.
  std::int64_t stride_words;      ///< The largest stride of a descriptor, in 32-bit words.
};

/// Returns the resources that every tile of this kind has.
const TileLimits& limits_of(TileKind kind);

/// The size of a worker's stack unless `WorkerOptions::stack_bytes` gives another.
constexpr std::int64_t default_stack_bytes = 1024;
/// The highest count that a hardware lock can hold.
constexpr int max_lock_value = 63;
/// The most tensors that one call can pass to the device.
constexpr int max_host_buffers = 16;
/// How many tasks a DMA channel can have queued. A device drops any further one.
constexpr int task_queue_depth = 4;
/// The most times that one queued task can run its chain of descriptors.
constexpr int max_task_runs = 256;

/// A model of NPU with a number of columns. Row 0 of its array holds shims, row 1 holds memory
/// tiles, and the rows above hold cores.
class Device {
 public:
  /// The tiles in each column, with the shim and the memory tile.
  static constexpr int rows = 6;
  /// The lowest row that holds cores.
  static constexpr int first_core_row = 2;
  /// How many workers one column can run.
  static constexpr int cores_per_column = rows - first_core_row;

  /// Describes a device, or a part of one. Throws unless `columns` is from 1 to 4 for NPU1, or from
  /// 1 to 8 for NPU2.
  Device(Architecture architecture, int columns, Location where = {});
  /// Returns the NPU of Phoenix and Hawk Point, with 1 to 4 columns.
  static Device npu1(int columns = 4, Location where = {}) {
    return {Architecture::aie2, columns, where};
  }
  /// Returns the NPU of Strix and Krackan, with 1 to 8 columns.
  static Device npu2(int columns = 8, Location where = {}) {
    return {Architecture::aie2p, columns, where};
  }
  /// Returns the device called "npu1" (or "npu"), "npu2", or a narrower one such as "npu2_4col".
  /// Throws for any other name.
  static Device named(std::string_view name, Location where = {});

  /// Returns the generation of its cores, which tells NPU1 from NPU2.
  Architecture architecture() const { return architecture_; }
  /// Returns the width of the array in tiles.
  int columns() const { return columns_; }
  /// Returns the name that `named` takes, such as "npu2", or "npu2_4col" for fewer columns than the
  /// full width.
  std::string name() const;
  /// Returns whether the array has a tile at this position. Both numbers count from 0.
  bool contains(int column, int row) const;
  /// Returns whether this row holds shims, memory tiles or cores.
  static TileKind kind_of_row(int row);
  /// Two devices are equal if they have the same architecture and as many columns.
  bool operator==(const Device&) const = default;

 private:
  Architecture architecture_;
  int columns_;
};

/// Returns the virtual NPU of this process. It is NPU2, unless `IRONSAND_DEVICE` names another.
Device attached_device();

/// Returns the device that designs are built for by default. It is the selected device if there is
/// one, and otherwise the attached device.
Device current_device();
/// Returns what `select_device` last set, or nothing if no device is selected.
std::optional<Device> selected_device();
/// Makes `device` the current device for all threads. Passing nothing goes back to the attached
/// device.
void select_device(std::optional<Device> device);

}  // namespace ironsand
