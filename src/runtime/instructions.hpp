#pragma once

// Writes the instruction streams that a host hands to a kernel, such as `insts.bin`. Each is a
// well-formed transaction, whose private operations carry a sequence or a configuration as IR.

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include "runtime/artifact.hpp"

namespace ironsand {

using Words = std::vector<std::uint32_t>;

/// Runs the design's sequence on whatever is loaded. A run gives the sequence's numbers among its
/// arguments.
Words sequence_instructions(const Design& design);

/// The same, with the numbers in the stream, so that a run gives only buffers. The sequence's
/// scalar `n` is the two words from `first_scalar_word + 2 * n` on, the low one first, and is 0 at
/// first. They hold an `int64_t`, or a `double` if the parameter is a float.
Words instructions_with_scalars(const Design& design);
constexpr std::size_t first_scalar_word = 7;

/// Loads the design's configuration, and runs nothing.
Words load_instructions(const Design& design);
/// Loads it, and then runs its sequence.
Words load_and_run_instructions(const Design& design);

struct ControlPacketFiles {
  /// The configuration, which the host passes in the buffer after the sequence's own.
  Words packets;
  /// Loads what that buffer holds, and then runs the sequence.
  Words instructions;
};
ControlPacketFiles control_packet_files(const Design& design);

void write_words(std::span<const std::uint32_t> words, const std::filesystem::path& path,
                 Location where = {});
/// The instructions of a file of words, an instruction ELF or a design file.
Words read_instructions(const std::filesystem::path& path, Location where = {});

}  // namespace ironsand
