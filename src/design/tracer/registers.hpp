#pragma once

// These add the dialect's register operations to the sequence that is being traced. They are for
// programs that configure the device word by word, below tasks and descriptors.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "design/ir.hpp"
#include "ironsand/design/dma.hpp"

namespace ironsand::dialect {

/// A word of the array. Without a column and a row, the address holds them in its high bits. With a
/// buffer, it counts words from that buffer's start.
struct Register {
  std::uint32_t address;
  std::optional<int> column = {}, row = {};
  std::optional<Buffer> buffer = {};
};

/// Sets the bits that `mask` selects, which are all of them by default.
void write_register(const Register& at, const Operand& value, const std::optional<Operand>& mask,
                    Location where);
void write_block(const Register& at, std::vector<std::uint32_t> words, Location where);
/// `fields` are the attributes of `aiex.npu.writebd`.
void write_descriptor(const std::map<std::string, std::int64_t, std::less<>>& fields,
                      Location where);
/// Makes a shim descriptor's address word point `offset` bytes into an argument of the call.
void patch_address(std::uint32_t address, int argument, const Operand& offset, Location where);
/// Queues the chain that starts at a numbered descriptor, to be run `1 + repeats` times.
void push_queue(int column, int row, Direction direction, int channel, const Operand& descriptor,
                const Operand& repeats, bool issue_token, Location where);
/// Writes `words` through a tile's control port, or reads `length` words.
void control_packet(std::uint32_t address, int operation, int stream, std::optional<int> length,
                    std::vector<std::uint32_t> words, Location where);
/// A parameter's position in the design's scratchpad, to which it is added if it is new. With no
/// dtype it is an offset of a transfer.
int scratchpad_position(ir::Design& design, const std::string& name, std::optional<DType> dtype,
                        Location where);
/// Gives the host a scratchpad with no named parameters.
void create_scratchpad(int bytes, Location where);
/// `function` is numbered as `ir::UpdateFromScratchpad::Function`.
void update_from_scratchpad(const Register& at, int word, int function, std::uint32_t operand,
                            Location where);
/// Loads the configuration of the module's device of this name.
void load_device(const std::string& name, Location where);

}  // namespace ironsand::dialect
