#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "ironsand/core/location.hpp"

namespace ironsand {

enum class Architecture {
  aie2,   ///< NPU1: Phoenix, Hawk Point.
  aie2p,  ///< NPU2: Strix, Krackan.
};

enum class TileKind { core, memory, shim };

/// "core tile", "memory tile", "shim tile".
std::string_view name_of(TileKind kind);

/// What one tile has. The same on both architectures.
struct TileLimits {
  std::int64_t memory_bytes;
  int locks;
  int dma_channels;  ///< In each direction.
  int descriptors;
  int descriptor_dims;
  std::int64_t descriptor_words;  ///< The longest transfer, in 32-bit words.
  std::int64_t stride_words;      ///< The largest stride.
};

const TileLimits& limits_of(TileKind kind);

constexpr std::int64_t default_stack_bytes = 1024;
constexpr int max_lock_value = 63;
constexpr int max_host_buffers = 16;
constexpr int task_queue_depth = 4;
constexpr int max_task_runs = 256;

/// An array of tiles: row 0 is shims, row 1 memory tiles, and the rows above are cores.
class Device {
 public:
  static constexpr int rows = 6;
  static constexpr int first_core_row = 2;
  static constexpr int cores_per_column = rows - first_core_row;

  Device(Architecture architecture, int columns, Location where = {});
  static Device npu1(int columns = 4, Location where = {}) {
    return {Architecture::aie2, columns, where};
  }
  static Device npu2(int columns = 8, Location where = {}) {
    return {Architecture::aie2p, columns, where};
  }
  /// "npu1" (or "npu"), "npu2", or a narrower one such as "npu2_4col".
  static Device named(std::string_view name, Location where = {});

  Architecture architecture() const { return architecture_; }
  int columns() const { return columns_; }
  /// "npu2", or "npu2_4col".
  std::string name() const;
  bool contains(int column, int row) const;
  static TileKind kind_of_row(int row);
  bool operator==(const Device&) const = default;

 private:
  Architecture architecture_;
  int columns_;
};

/// The virtual NPU of this process: NPU2, unless `IRONSAND_DEVICE` names another.
Device attached_device();

/// The device that designs are built for by default: the selected one, else the attached one.
Device current_device();
std::optional<Device> selected_device();
void select_device(std::optional<Device> device);

}  // namespace ironsand
