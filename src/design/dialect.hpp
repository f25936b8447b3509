#pragma once

// What the operations of MLIR's `aie` and `aiex` dialects mean, where that is more than one call of
// the design API. Python's builders and the reader of MLIR text both use these rules.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ironsand/design/dma.hpp"

namespace ironsand::dialect {

/// The scheme that an `allocation_scheme` attribute names. Like the device's compiler, this takes
/// any other text as automatic, but it warns.
AllocationScheme allocation_scheme(std::string_view name, Location where);
/// The attribute's text, which is empty for the automatic scheme.
std::string_view name_of(AllocationScheme scheme);

/// One block of a DMA region or of a task. `DescriptorType` is `Descriptor` or `ir::Descriptor`.
template <class DescriptorType>
struct Block {
  /// Its locks and its `next` are taken from the block.
  std::optional<DescriptorType> descriptor = {};
  decltype(DescriptorType::acquire) acquire = {}, release = {};
  /// From `dma_bd_packet`, which overrides the descriptor's own.
  std::optional<Packet> packet = {};
  /// The position of the block that `next_bd` names.
  std::optional<int> next = {};
};

/// The first block from `position` on that has a descriptor, if the chain does not end before it.
template <class DescriptorType>
std::optional<int> skip_empty_blocks(const std::vector<Block<DescriptorType>>& blocks,
                                     std::optional<int> position) {
  for (std::size_t steps = 0; position && steps < blocks.size(); ++steps) {
    if (blocks.at(*position).descriptor) return position;
    position = blocks[*position].next;
  }
  return std::nullopt;
}

/// The descriptors from block `first` on, until they end or come round.
template <class DescriptorType>
std::vector<DescriptorType> chain_from(const std::vector<Block<DescriptorType>>& blocks,
                                       int first) {
  std::vector<DescriptorType> chain;
  std::vector<std::optional<int>> place_in_chain(blocks.size());
  for (auto at = skip_empty_blocks(blocks, first); at && !place_in_chain[*at];) {
    const Block<DescriptorType>& block = blocks[*at];
    place_in_chain[*at] = static_cast<int>(chain.size());
    DescriptorType& descriptor = chain.emplace_back(*block.descriptor);
    descriptor.acquire = block.acquire;
    descriptor.release = block.release;
    if (block.packet) descriptor.packet = block.packet;
    at = skip_empty_blocks(blocks, block.next);
    if (at) descriptor.next = place_in_chain[*at].value_or(static_cast<int>(chain.size()));
  }
  return chain;
}

/// The blocks of one region, filled one operation at a time.
class Region {
 public:
  /// Adds an empty block, and returns its position.
  int add_block();
  void set_descriptor(int block, Descriptor descriptor, Location where);
  void use_lock(int block, const Lock& lock, LockAction action, int amount, Location where);
  void set_packet(int block, Packet packet) { blocks_.at(block).packet = packet; }
  void set_next(int block, std::optional<int> next) { blocks_.at(block).next = next; }
  std::vector<Descriptor> chain(int first) const { return chain_from(blocks_, first); }

 private:
  std::vector<Block<Descriptor>> blocks_;
};

// The dialect sets these of a fifo after it has made it.
void set_stream_ends(const ObjectFifo& fifo, StreamEnds ends, int port);
void set_delegate(const ObjectFifo& fifo, const Tile& tile);
void set_channel(const FifoEnd& end, int channel);
/// Its `padValue` is the whole 32-bit word, where `FifoOptions::pad_value` is one element.
void set_pad_word(const ObjectFifo& fifo, std::uint32_t word);

/// Unlike IRON's handles, the dialect lets a worker acquire more objects than the fifo's depth.
void let_grow(const ObjectFifo& fifo);

/// In the sequence: `rtp_write` makes a runtime parameter of any buffer that it names.
void declare_parameter(const Buffer& buffer, Location where);

/// A `dma_memcpy_nd` into host memory always gives a token, whatever it asks for.
constexpr bool memcpy_issues_token(Direction direction, bool asked) {
  return asked || direction == Direction::receive;
}

/// The element at which a `dma_memcpy_nd` starts: each offset counts strides of its dimension. The
/// lists are aligned at their innermost ends.
Operand memcpy_offset(const std::vector<Operand>& offsets, const std::vector<TracedDim>& dims,
                      Location where);

/// In the sequence: `dma_memcpy_nd` on the shim channel of the fifo or port called `name`. It
/// writes the descriptor and queues it. The caller numbers descriptors, so none stays reserved.
/// `offsets` take the place of the pattern's own offset.
void dma_memcpy_nd(const std::string& name, Descriptor descriptor,
                   const std::vector<Operand>& offsets, bool issue_token, Location where);

}  // namespace ironsand::dialect
