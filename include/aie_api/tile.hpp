#pragma once

/// @file
/// The core's own state: its rounding and saturation modes, its position and its clock. The modes
/// last from kernel to kernel, and from call to call.

#include <initializer_list>

#include "aie_types.hpp"

namespace aie {

/// Returns the mode in which the core now narrows values. It is `floor` at first.
inline rounding_mode get_rounding() { return detail::device_mode(ironsand::this_core().rounding); }
/// Changes the mode in which the core narrows values, for this kernel and all later ones.
inline void set_rounding(ironsand::Rounding mode) { ironsand::this_core().rounding = mode; }
IRONSAND_INLINE void set_rounding(rounding_mode mode) {
  for (uint8 i = 0; const rounding_mode known : detail::rounding_modes) {
    if (known == mode) return set_rounding(ironsand::Rounding{i});
    ++i;
  }
  detail::misuse("it set a rounding mode that does not exist");
}
/// Changes the core's rounding mode and returns the old one, so that it can be put back.
inline rounding_mode swap_rounding(rounding_mode mode) {
  const rounding_mode earlier = get_rounding();
  set_rounding(mode);
  return earlier;
}

/// Returns whether the core now wraps or clamps the integers that it narrows. It wraps at first.
inline saturation_mode get_saturation() {
  return detail::device_mode(ironsand::this_core().saturation);
}
/// Changes whether the core wraps or clamps the integers that it narrows, for this kernel and all
/// later ones.
inline void set_saturation(ironsand::Saturation mode) { ironsand::this_core().saturation = mode; }
IRONSAND_INLINE void set_saturation(saturation_mode mode) {
  using ironsand::Saturation;
  for (const Saturation known : {Saturation::none, Saturation::saturate, Saturation::symmetric}) {
    if (mode == known) return set_saturation(known);
  }
  detail::misuse("it set a saturation mode that does not exist");
}
/// Changes the core's saturation mode and returns the old one, so that it can be put back.
inline saturation_mode swap_saturation(saturation_mode mode) {
  const saturation_mode earlier = get_saturation();
  set_saturation(mode);
  return earlier;
}

/// The position of a tile in the array.
struct tile_id {
  /// Its height in the column, counted upward.
  uint16 row;
  /// Its column, counted from 0.
  uint16 col;
};

/// Gives a kernel the position, clock and modes of the core that it runs on.
class tile {
 public:
  /// Returns the tile that the calling kernel runs on.
  static tile current() { return {}; }

  /// Returns the position in the whole array, in which the first cores are on row 2.
  tile_id global_id() const {
    const ironsand::CoreContext& core = ironsand::this_core();
    return {static_cast<uint16>(core.row), static_cast<uint16>(core.column)};
  }
  /// Returns the position with 3 taken from the row, as AMD's header does. An NPU's cores start on
  /// row 2, so the first of them get 65535. Use `global_id` instead.
  tile_id id() const {
    const tile_id place = global_id();
    return {static_cast<uint16>(place.row - 3), place.col};
  }

  /// Returns the predicted time that kernels have spent on this core. Reading it adds a cycle, so
  /// that a loop which waits for it ends.
  uint64_t cycles() const {
    ironsand_tell_work(false);
    return ++ironsand::this_core().cycles;
  }

  /// Returns the mode in which this core narrows values.
  rounding_mode get_rounding() const { return aie::get_rounding(); }
  /// Changes the mode in which this core narrows values.
  void set_rounding(rounding_mode mode) const { aie::set_rounding(mode); }
  /// Returns whether this core wraps or clamps the integers that it narrows.
  saturation_mode get_saturation() const { return aie::get_saturation(); }
  /// Changes whether this core wraps or clamps the integers that it narrows.
  void set_saturation(saturation_mode mode) const { aie::set_saturation(mode); }
};

}  // namespace aie
