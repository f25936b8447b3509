#pragma once

// This is the core's own state: its modes, its place and its clock. The modes last from kernel to
// kernel, and from call to call.

#include <initializer_list>

#include "aie_types.hpp"

namespace aie {

inline rounding_mode get_rounding() { return detail::device_mode(ironsand::this_core().rounding); }
inline void set_rounding(ironsand::Rounding mode) { ironsand::this_core().rounding = mode; }
IRONSAND_INLINE void set_rounding(rounding_mode mode) {
  for (uint8 i = 0; const rounding_mode known : detail::rounding_modes) {
    if (known == mode) return set_rounding(ironsand::Rounding{i});
    ++i;
  }
  detail::misuse("it set a rounding mode that does not exist");
}
/// Returns the mode that it replaces.
inline rounding_mode swap_rounding(rounding_mode mode) {
  const rounding_mode earlier = get_rounding();
  set_rounding(mode);
  return earlier;
}

inline saturation_mode get_saturation() {
  return detail::device_mode(ironsand::this_core().saturation);
}
inline void set_saturation(ironsand::Saturation mode) { ironsand::this_core().saturation = mode; }
IRONSAND_INLINE void set_saturation(saturation_mode mode) {
  using ironsand::Saturation;
  for (const Saturation known : {Saturation::none, Saturation::saturate, Saturation::symmetric}) {
    if (mode == known) return set_saturation(known);
  }
  detail::misuse("it set a saturation mode that does not exist");
}
/// Returns the mode that it replaces.
inline saturation_mode swap_saturation(saturation_mode mode) {
  const saturation_mode earlier = get_saturation();
  set_saturation(mode);
  return earlier;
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
  /// AMD's header takes 3 from the row, though an NPU's cores start on row 2, which so gives 65535.
  tile_id id() const {
    const tile_id place = global_id();
    return {static_cast<uint16>(place.row - 3), place.col};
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
