#pragma once

// Each tile has one table of buffer descriptors, which its DMA channels share. These are the rules
// for which numbers a channel can use, and for which of them the device's compiler picks.

#include <bit>
#include <cstdint>
#include <optional>

#include "ironsand/device/device.hpp"

namespace ironsand {

/// A bit for each number. No table has more than 48.
using DescriptorSet = std::uint64_t;

constexpr DescriptorSet only_descriptor(int number) { return DescriptorSet{1} << number; }

/// The numbers that a channel can use. A memory tile gives half to its even channels.
struct DescriptorRange {
  DescriptorRange(TileKind kind, int channel)
      : count(limits_of(kind).descriptors / (kind == TileKind::memory ? 2 : 1)),
        first(kind == TileKind::memory ? channel % 2 * count : 0) {}

  bool contains(int number) const { return number >= first && number < first + count; }

  std::optional<int> lowest_free(DescriptorSet taken) const {
    const int number = first + std::countr_one(taken >> first);
    return contains(number) ? std::optional(number) : std::nullopt;
  }

  int count, first;
};

}  // namespace ironsand
