#include "ironsand/device/device.hpp"

#include <array>
#include <cstdlib>
#include <mutex>

#include "core/fail.hpp"
#include "os/environment.hpp"

namespace ironsand {
namespace {

constexpr std::array<TileLimits, 3> tile_limits = {{
    {.memory_bytes = 64 << 10,
     .locks = 16,
     .dma_channels = 2,
     .descriptors = 16,
     .descriptor_dims = 3,
     .descriptor_words = (1 << 14) - 1,
     .stride_words = 1 << 13},
    {.memory_bytes = 512 << 10,
     .locks = 64,
     .dma_channels = 6,
     .descriptors = 48,
     .descriptor_dims = 4,
     .descriptor_words = (1 << 17) - 1,
     .stride_words = 1 << 17},
    {.memory_bytes = 0,
     .locks = 16,
     .dma_channels = 2,
     .descriptors = 16,
     .descriptor_dims = 3,
     .descriptor_words = (std::int64_t{1} << 32) - 1,
     .stride_words = 1 << 20},
}};

int full_width(Architecture architecture) { return architecture == Architecture::aie2 ? 4 : 8; }

std::string_view family_name(Architecture architecture) {
  return architecture == Architecture::aie2 ? "npu1" : "npu2";
}

std::optional<Device> find_device(std::string_view name) {
  if (name == "npu") return Device::npu1();
  for (const Architecture architecture : {Architecture::aie2, Architecture::aie2p}) {
    if (name == family_name(architecture)) return Device(architecture, full_width(architecture));
    for (int columns = 1; columns <= full_width(architecture); ++columns) {
      if (name == fmt::format("{}_{}col", family_name(architecture), columns)) {
        return Device(architecture, columns);
      }
    }
  }
  return std::nullopt;
}

constexpr std::string_view device_names = "npu1, npu2, or a narrower one such as npu2_4col";

std::mutex selection_mutex;
std::optional<Device> selection;

}  // namespace

std::string_view name_of(TileKind kind) {
  constexpr std::array names = {"core tile", "memory tile", "shim tile"};
  return names[static_cast<std::size_t>(kind)];
}

const TileLimits& limits_of(TileKind kind) { return tile_limits[static_cast<std::size_t>(kind)]; }

Device::Device(Architecture architecture, int columns, Location where)
    : architecture_(architecture), columns_(columns) {
  if (columns < 1 || columns > full_width(architecture)) {
    reject(where, "{} has 1 to {} columns, not {}", family_name(architecture),
           full_width(architecture), columns);
  }
}

Device Device::named(std::string_view name, Location where) {
  if (const auto device = find_device(name)) return *device;
  reject(where, "there is no device '{}'; use {}", name, device_names);
}

std::string Device::name() const {
  if (columns_ == full_width(architecture_)) return std::string(family_name(architecture_));
  return fmt::format("{}_{}col", family_name(architecture_), columns_);
}

bool Device::contains(int column, int row) const {
  return column >= 0 && column < columns_ && row >= 0 && row < rows;
}

TileKind Device::kind_of_row(int row) {
  if (row >= first_core_row) return TileKind::core;
  return row == 0 ? TileKind::shim : TileKind::memory;
}

Device attached_device() {
  const std::string name = os::environment("IRONSAND_DEVICE");
  if (name.empty()) return Device::npu2();
  if (const auto device = find_device(name)) return *device;
  reject(Location::unknown(), "IRONSAND_DEVICE is '{}'; use {}", name, device_names);
}

Device current_device() {
  const auto selected = selected_device();
  return selected ? *selected : attached_device();
}

std::optional<Device> selected_device() {
  const std::lock_guard guard(selection_mutex);
  return selection;
}

void select_device(std::optional<Device> device) {
  const std::lock_guard guard(selection_mutex);
  selection = device;
}

}  // namespace ironsand
