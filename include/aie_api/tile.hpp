#pragma once

// The core's own state. Its modes last from kernel to kernel, and from call to call.

#include <utility>

#include "aie_types.hpp"

namespace aie {

inline rounding_mode get_rounding() { return ironsand::this_core().rounding; }
inline void set_rounding(rounding_mode mode) {
  detail::require(mode <= rounding_mode::conv_odd, "it set a rounding mode that does not exist");
  ironsand::this_core().rounding = mode;
}
/// Returns the mode that it replaces.
inline rounding_mode swap_rounding(rounding_mode mode) {
  const rounding_mode earlier = get_rounding();
  set_rounding(mode);
  return earlier;
}

inline saturation_mode get_saturation() { return ironsand::this_core().saturation; }
inline void set_saturation(saturation_mode mode) { ironsand::this_core().saturation = mode; }
inline saturation_mode swap_saturation(saturation_mode mode) {
  return std::exchange(ironsand::this_core().saturation, mode);
}

struct tile_id {
  uint16 row;
  uint16 col;
};

class tile {
 public:
  static tile current() { return {}; }

  tile_id global_id() const {
    const ironsand::CoreContext& core = ironsand::this_core();
    return {static_cast<uint16>(core.row), static_cast<uint16>(core.column)};
  }
  /// With rows counted from the first row of cores.
  tile_id id() const {
    constexpr uint16 first_core_row = 2;
    const tile_id place = global_id();
    return {static_cast<uint16>(place.row < first_core_row ? 0 : place.row - first_core_row),
            place.col};
  }

  /// Predicted. Reading it takes a cycle, so a loop that waits for it ends.
  uint64_t cycles() const {
    ironsand_tell_work(false);
    return ++ironsand::this_core().cycles;
  }

  rounding_mode get_rounding() const { return aie::get_rounding(); }
  void set_rounding(rounding_mode mode) const { aie::set_rounding(mode); }
  saturation_mode get_saturation() const { return aie::get_saturation(); }
  void set_saturation(saturation_mode mode) const { aie::set_saturation(mode); }
};

}  // namespace aie
