#pragma once

// A sequence can write a descriptor as the words of its registers, whole or a few at a time. This
// decodes those words into the form that channels run.

#include <array>
#include <cstdint>
#include <optional>

#include "compile/address_map.hpp"

namespace ironsand::machine {

struct DescriptorWords {
  static constexpr int most_words = 8;

  TilePlace tile;
  int number;
  std::array<std::uint32_t, most_words> words = {};
  /// What the entry held before, if the compiler or a task had written it. It stands for the words
  /// that have not been written since, which are otherwise 0.
  std::optional<EncodedDescriptor> before = {};
  /// A bit for each word that has been written.
  unsigned written = 0;
  /// For a shim's: the parameter whose tensor an address patch has made it point into.
  int host = ir::none;
  std::int64_t host_offset = 0;
  /// Of the last write.
  Location where = Location::unknown();
};

/// The result's `next` is a number in the tile's table. It is `ir::none` if the chain ends there,
/// and left as it was `before` if `keeps_next` comes back true.
EncodedDescriptor decode_descriptor(const Image& image, const DescriptorWords& source,
                                    bool& keeps_next);

}  // namespace ironsand::machine
