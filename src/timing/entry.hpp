#pragma once

// Before a call's sequence starts, the driver may have to dispatch it or to configure the array.
// Which of these it does depends on the call before, and takes a fixed time.

#include "compile/image.hpp"

namespace ironsand::timing {

/// What comes before a call's sequence.
enum class Entry { dispatch, reconfiguration, none };

/// Whether two designs are sequences of one device of one module, as the steps of a packing are.
inline bool share_configuration(const ir::Design& a, const ir::Design& b) {
  return a.module != nullptr && a.module == b.module && a.name == b.name;
}

/// For a step of a graph, after a step that ran `previous`. That is null for the first.
inline Entry entry_after(const Image* previous, const Image& image) {
  if (previous == nullptr) return Entry::dispatch;
  return previous == &image || share_configuration(previous->design, image.design)
             ? Entry::none
             : Entry::reconfiguration;
}

}  // namespace ironsand::timing
