#pragma once

/// @file
/// Lets a sequence set up the device word by word, as its instructions do underneath tasks and
/// transfers. Every function here must be called in the sequence.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/dma.hpp"

namespace ironsand {

/// Identifies a 32-bit word of the array: a register, or a word of a tile's memory.
struct Register {
  /// With a column and a row, this is a byte offset in that tile. With a buffer, it counts words
  /// from the buffer's start. With neither, it is `column << 25 | row << 20 | offset`.
  std::uint32_t address;
  /// The tile's column, if the address does not include it.
  std::optional<int> column = {};
  /// The tile's row, if the address does not include it.
  std::optional<int> row = {};
  /// The buffer that the word lies in, for when its address is left to the compiler.
  std::optional<Buffer> buffer = {};
};

/// The fields of a buffer descriptor, under the names of the attributes of `aiex.npu.writebd`.
/// `column`, `row` and `bd_id` say which descriptor is meant. A field that is left out is 0.
using DescriptorFields = std::map<std::string, std::int64_t, std::less<>>;

/// Writes `value` to a word. With a `mask`, only the bits that it selects are changed.
void write_register(const Register& at, const Operand& value,
                    const std::optional<Operand>& mask = {}, Location where = {});
/// Writes `words` to consecutive addresses, starting at `at`.
void write_block(const Register& at, std::vector<std::uint32_t> words, Location where = {});
/// Packs the fields into the words of a buffer descriptor, and writes those to its registers.
void write_descriptor(const DescriptorFields& fields, Location where = {});
/// Makes the address word of a shim's descriptor, at `address`, point `offset` bytes into a tensor
/// of the call. `argument` counts all the call's arguments from 0.
void patch_address(std::uint32_t address, int argument, const Operand& offset, Location where = {});
/// Queues the chain that starts at a numbered descriptor, to be run `1 + repeats` times. With
/// `issue_token`, `await_token` can wait for it.
void push_queue(int column, int row, Direction direction, int channel, const Operand& descriptor,
                const Operand& repeats = 0, bool issue_token = false, Location where = {});
/// Sends a tile's core back to its first instruction. Its memory and locks stay as they are.
void reset_core(const Tile& tile, Location where = {});
/// Drops the tasks that are queued on a channel of a core tile or a memory tile.
void reset_channel(const Channel& channel, Location where = {});
/// Has the effect of a packet that arrives at a tile's control port. Operation 0 writes one to four
/// `words` at `address`. Operation 1 reads `length` words, which leave that port as a packet with
/// the id `stream`.
void control_packet(std::uint32_t address, int operation, int stream, std::optional<int> length,
                    std::vector<std::uint32_t> words, Location where = {});

}  // namespace ironsand
