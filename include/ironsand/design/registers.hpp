#pragma once

// The level below tasks: a sequence that sets up the device word by word. Every function here is
// called in the sequence.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/dma.hpp"

namespace ironsand {

/// A word of the array. Without a column and a row, the address is `column << 25 | row << 20 |
/// offset`. With a buffer, it counts words from that buffer's start.
struct Register {
  std::uint32_t address;
  std::optional<int> column = {}, row = {};
  std::optional<Buffer> buffer = {};
};

/// The attributes of `aiex.npu.writebd` by name, `column`, `row` and `bd_id` among them. One that
/// is left out is 0.
using DescriptorFields = std::map<std::string, std::int64_t, std::less<>>;

/// Sets the bits that `mask` selects, which are all of them by default.
void write_register(const Register& at, const Operand& value,
                    const std::optional<Operand>& mask = {}, Location where = {});
/// Writes words at rising addresses.
void write_block(const Register& at, std::vector<std::uint32_t> words, Location where = {});
/// Packs the fields into a descriptor's words, and writes those.
void write_descriptor(const DescriptorFields& fields, Location where = {});
/// Makes a shim descriptor's address word point `offset` bytes into an argument of the call.
void patch_address(std::uint32_t address, int argument, const Operand& offset, Location where = {});
/// Queues the chain that starts at a numbered descriptor, to be run `1 + repeats` times.
void push_queue(int column, int row, Direction direction, int channel, const Operand& descriptor,
                const Operand& repeats = 0, bool issue_token = false, Location where = {});
/// Sends a tile's core back to its first instruction. Its memory and locks stay as they are.
void reset_core(const Tile& tile, Location where = {});
/// Drops the tasks of a channel of a core or memory tile.
void reset_channel(const Channel& channel, Location where = {});
/// Acts as a packet for a tile's control port. Operation 0 writes one to four `words`. Operation 1
/// reads `length` words, which leave that port as a packet with the id `stream`.
void control_packet(std::uint32_t address, int operation, int stream, std::optional<int> length,
                    std::vector<std::uint32_t> words, Location where = {});

}  // namespace ironsand
