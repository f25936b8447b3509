#pragma once

// This is where a tile's registers lie, and how a descriptor is packed into its words. The builders
// and the MLIR reader use it to turn operations such as `writebd` into plain register writes.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "design/ir.hpp"

namespace ironsand::ir {

/// Offsets in the address space of one kind of tile.
struct RegisterMap {
  static constexpr std::uint32_t descriptor_step = 0x20, channel_step = 8, lock_step = 0x10;
  /// A channel's queue register follows its control register.
  static constexpr std::uint32_t queue_after_control = 4;
  static constexpr std::uint32_t core_control = 0x32000;
  /// The bit of a core's or a channel's control register that resets it.
  static constexpr std::uint32_t reset_bit = 2;

  std::uint32_t descriptors;
  int descriptor_words;
  /// The control register of channel 0, by `Direction`.
  std::array<std::uint32_t, 2> channels;
  std::uint32_t locks;
};

const RegisterMap& registers_of(TileKind kind);

/// Some bits of a descriptor's words. The names are those of `aiex.npu.writebd`.
struct DescriptorField {
  std::string_view name;
  int word, shift, bits;

  std::uint32_t mask() const { return ~std::uint32_t{0} >> (32 - bits); }
  std::uint32_t read(std::span<const std::uint32_t> words) const {
    return words[word] >> shift & mask();
  }
};

std::span<const DescriptorField> descriptor_fields(TileKind kind);

/// Splits `column << 25 | row << 20 | offset`. A column and a row that are both given replace those
/// in the address.
RegisterAddress register_address(std::uint32_t address, std::optional<int> column = {},
                                 std::optional<int> row = {});
/// The reverse, for an address that is not in a buffer.
std::uint32_t absolute_address(const RegisterAddress& at);

/// What `aiex.npu.writebd` writes, given its attributes by name, `column`, `row` and `bd_id` among
/// them. One that is left out is 0.
WriteBlock write_descriptor(const Device& device,
                            const std::map<std::string, std::int64_t, std::less<>>& attributes,
                            Location where);

/// A reset sets one bit of a control register, and clears it again.
using ResetWrites = std::array<WriteRegister, 2>;
ResetWrites core_reset(const Design& design, TileId tile, Location where);
ResetWrites channel_reset(const Design& design, const Channel& channel, Location where);

}  // namespace ironsand::ir
