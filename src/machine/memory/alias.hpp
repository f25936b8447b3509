#pragma once

// A buffer that is only read need not get a copy of each object: it can be an alias of memory that
// stays as it is for as long as the object lives. Locks and descriptors run as they would
// otherwise.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "ironsand/core/tensor.hpp"

namespace ironsand::machine {

class SharedCopyPool;

/// Only an address that suits every dtype gets an alias.
constexpr std::intptr_t alias_alignment = 8;

bool overlap(const Tensor& a, const Tensor& b);

/// One copy of an object, which the buffers of several receivers are aliases of.
struct SharedCopy {
  SharedCopyPool* pool;
  std::shared_ptr<std::byte> memory;
  std::int64_t bytes;
  int users = 0;
};

/// The shared copies of one stream. It grows to one for each object that is alive at once, and a
/// copy never moves.
class SharedCopyPool {
 public:
  /// The copy stays out of the pool until its last user lets go.
  SharedCopy& take(std::int64_t bytes);
  void put_back(SharedCopy& shared) { free_.push_back(&shared); }

 private:
  std::deque<SharedCopy> copies_;
  std::vector<SharedCopy*> free_;
};

/// The part of a buffer that one descriptor fills whole, and that nothing else writes.
class alignas(64) AliasSlot {
 public:
  AliasSlot(std::byte* memory, std::int64_t size) : own(memory), bytes(size), contents_(memory) {}

  /// Where its object lies now.
  std::byte* contents() const { return contents_; }
  bool is_aliased() const { return contents_ != own; }
  /// Null if it is an alias of a host tensor.
  SharedCopy* shared_copy() const { return shared_; }

  void alias(std::byte* address, SharedCopy* shared) {
    if (shared != nullptr) ++shared->users;
    if (shared_ != nullptr) let_go();
    point_at(address, shared);
  }

  /// Forgets the object, and is its own memory again.
  void let_go() {
    if (shared_ != nullptr && --shared_->users == 0) shared_->pool->put_back(*shared_);
    point_at(own, nullptr);
  }

  std::byte* const own;
  const std::int64_t bytes;
  /// Where a core looks up the address, if a core reads it; otherwise a DMA channel does.
  std::byte** ring_entry = nullptr;
  /// A core may have an explicit buffer's address in several registers. These are the others.
  std::vector<std::byte**> more_entries;
  /// An explicit buffer can be read again by a later configuration, so it stands for an object
  /// until the next one arrives. A fifo's forgets its object as soon as it is free.
  bool keeps_contents = false;

 private:
  void point_at(std::byte* address, SharedCopy* shared) {
    contents_ = address;
    shared_ = shared;
    if (ring_entry != nullptr) *ring_entry = address;
    for (std::byte** entry : more_entries) *entry = address;
  }

  std::byte* contents_;
  SharedCopy* shared_ = nullptr;
};

}  // namespace ironsand::machine
