#pragma once

// A transaction is the stream of instructions that a device's firmware runs for one call. This
// reads one: the firmware's own operations, and the private ones that carry Ironsand's IR.

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "compile/image.hpp"

namespace ironsand::transaction {

using WordSpan = std::span<const std::uint32_t>;

constexpr std::size_t header_words = 4;
constexpr std::int64_t max_bytes = 256 << 20;
constexpr std::int64_t max_operations = 1 << 22;

/// A private operation is `private_opcode | part << 8`, its size in bytes, a count, two words for
/// each of that many scalars, and then a design file.
constexpr std::uint32_t private_opcode = 0xC0;
constexpr std::size_t private_header_words = 3;

struct Part {
  /// All but the last are stored in streams, so their numbers never change.
  enum class Kind : std::uint8_t {
    sequence,
    sequence_with_scalars,
    load,
    /// The count is the position of a buffer, which holds another transaction to run.
    run_buffer,
    /// A stretch of the firmware's own operations.
    firmware,
  };

  /// The design file of a private operation.
  std::string_view text() const {
    return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
  }

  Kind kind;
  WordSpan words;
  WordSpan scalars = {};
  std::uint32_t buffer = 0;
  /// How many operations come before it.
  std::int64_t position = 0;
};

struct Parts {
  Architecture architecture;
  std::vector<Part> parts;
};

std::vector<std::uint32_t> header_for(const Device& device, std::uint32_t operations,
                                      std::size_t words);

/// Checks the header and each operation's size. Words after the size that the header gives are
/// ignored. `name` is what messages call the stream.
Parts split(WordSpan words, std::string_view name, Location where);

/// A stretch of the firmware's operations, as a sequence for `compile_sequence`. It declares no
/// parameters. An operation's line is its number in the stream, counted from 1.
ir::Body read_sequence(const Part& part, const Image& configuration);

}  // namespace ironsand::transaction
