#include "machine/shortcuts/replay_cache.hpp"

#include <algorithm>
#include <bit>

#include "machine/memory/alias.hpp"

namespace ironsand::machine {

ReplayCache::Entry& ReplayCache::find(std::span<const Tensor> tensors,
                                      std::span<const Scalar> numbers) {
  key_.clear();
  const auto start_of = [&](std::size_t i) {
    return reinterpret_cast<std::intptr_t>(tensors[i].data());
  };
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    key_.push_back(tensors[i] ? tensors[i].bytes() : std::bit_cast<std::int64_t>(numbers[i]));
    if (!tensors[i]) continue;
    // Alignment and overlap decide what can be an alias, and which tensor an address lies in.
    key_.push_back(start_of(i) % alias_alignment);
    for (std::size_t j = 0; j < i; ++j) {
      const bool overlaps = tensors[j] && overlap(tensors[i], tensors[j]);
      key_.push_back(overlaps ? start_of(i) - start_of(j) : INT64_MAX);
    }
  }
  if (const auto found = std::ranges::find(entries_, key_, &Entry::key); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return entries_.front();
  }

  constexpr std::size_t max_entries = 4;
  std::size_t operands = 0;
  for (const Entry& entry : entries_) operands += entry.replay ? entry.replay->size() : 0;
  for (; entries_.size() >= max_entries || operands > CommandList::max_operands;
       entries_.pop_back())
    operands -= entries_.back().replay ? entries_.back().replay->size() : 0;
  return entries_.emplace_front(Entry{key_});
}

}  // namespace ironsand::machine
