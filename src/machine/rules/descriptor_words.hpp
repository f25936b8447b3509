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
  /// What the entry held before, if the compiler or a task had written it. It stands for the fields
  /// that have not been written since.
  std::optional<EncodedDescriptor> before = {};
  /// For each word, the bits that have been written.
  std::array<std::uint32_t, most_words> written = {};
  /// For a shim's: the parameter whose tensor an address patch has made it point into.
  int host = ir::none;
  std::int64_t host_offset = 0;
  /// Of the last write.
  Location where = Location::unknown();
};

/// The words of a descriptor that the compiler wrote. `next` is the number of the one after it.
/// A pattern is left as 0, since merging its dimensions has lost how the words would hold it.
DescriptorWords encode_descriptor(const Image& image, TilePlace tile, int number,
                                  const EncodedDescriptor& fields, int next);

/// The result's `next` is a number in the tile's table. It is `ir::none` if the chain ends there,
/// and left as it was `before` if `keeps_next` comes back true.
EncodedDescriptor decode_descriptor(const Image& image, const DescriptorWords& source,
                                    bool& keeps_next);

}  // namespace ironsand::machine
