#pragma once

// A buffer that is only read need not get a copy of each object: it can stand for memory that stays
// as it is for as long as the object lives. Locks and descriptors run as they would otherwise.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace ironsand::machine {

class BlockPool;
struct TileArray;

/// Only an address that suits every dtype is lent.
constexpr std::intptr_t loan_alignment = 8;

bool overlap(const Tensor& a, const Tensor& b);

/// One copy of an object, for all who borrow it.
struct Block {
  BlockPool* pool;
  std::shared_ptr<std::byte> memory;
  std::int64_t bytes;
  int borrowers = 0;
};

/// The blocks of one stream. It grows to one for each object that is alive at once, and a block
/// never moves.
class BlockPool {
 public:
  /// The block stays out of the pool until its last borrower lets go.
  Block& take(std::int64_t bytes);
  void put_back(Block& block) { free_.push_back(&block); }

 private:
  std::deque<Block> blocks_;
  std::vector<Block*> free_;
};

/// The part of a buffer that one descriptor fills whole, and that nothing else writes.
class alignas(64) Landing {
 public:
  Landing(std::byte* memory, std::int64_t size) : own(memory), bytes(size), contents_(memory) {}

  /// Where its object lies now.
  std::byte* contents() const { return contents_; }
  bool is_borrowed() const { return contents_ != own; }
  /// Null if what it has borrowed is a host tensor's.
  Block* block() const { return block_; }

  void borrow(std::byte* address, Block* block) {
    if (block != nullptr) ++block->borrowers;
    point_at(address, block);
  }

  /// Forgets the object, and is its own memory again.
  void let_go() {
    if (block_ != nullptr && --block_->borrowers == 0) block_->pool->put_back(*block_);
    point_at(own, nullptr);
  }

  std::byte* const own;
  const std::int64_t bytes;
  /// Where a core looks up the address, if a core reads it; otherwise a DMA channel does.
  std::byte** ring_entry = nullptr;

 private:
  void point_at(std::byte* address, Block* block) {
    contents_ = address;
    block_ = block;
    if (ring_entry != nullptr) *ring_entry = address;
  }

  std::byte* contents_;
  Block* block_ = nullptr;
};

/// Finds the landings of a design, and tells their channels and cores.
void plan_loans(TileArray& array);

/// Copies what is still borrowed from host tensors, which the host may change after a call.
void recall_host_loans(TileArray& array);

}  // namespace ironsand::machine
