#include "machine/check/clocks.hpp"

#include <algorithm>

namespace ironsand::machine {
namespace {

void merge_clock(Agent& agent, std::span<const Time> other) {
  Time* own = agent.clock.data();
  for (std::size_t i = 0; i < other.size(); ++i) own[i] = other[i] > own[i] ? other[i] : own[i];
}

}  // namespace

std::span<const Time> ClockQueue::entry(std::size_t position, std::size_t width) const {
  return {clocks_.data() + ((first_ + position) & (units_.size() - 1)) * width, width};
}

void ClockQueue::give(Agent& giver, std::int64_t units) {
  const std::size_t width = giver.clock.size();
  if (count_ == units_.size()) {
    std::ranges::rotate(units_, units_.begin() + static_cast<std::ptrdiff_t>(first_));
    std::ranges::rotate(clocks_, clocks_.begin() + static_cast<std::ptrdiff_t>(first_ * width));
    first_ = 0;
    units_.resize(std::max<std::size_t>(2 * count_, 2));
    clocks_.resize(units_.size() * width);
  }
  const std::size_t slot = (first_ + count_++) & (units_.size() - 1);
  units_[slot] = units;
  std::ranges::copy(giver.clock, clocks_.data() + slot * width);
  if (giver.component != Agent::untracked) ++giver.clock[giver.component];
}

void ClockQueue::take(Agent& taker, std::int64_t units) {
  const std::int64_t old = std::min(units, unordered_);
  unordered_ -= old;
  for (units -= old; units > 0 && count_ > 0;) {
    merge_clock(taker, entry(0, taker.clock.size()));
    const std::int64_t taken = std::min(units, units_[first_]);
    units -= taken;
    units_[first_] -= taken;
    if (units_[first_] > 0) return;
    first_ = (first_ + 1) & (units_.size() - 1);
    --count_;
  }
}

void ClockQueue::watch(Agent& watcher) const {
  for (std::size_t i = 0; i < count_; ++i) merge_clock(watcher, entry(i, watcher.clock.size()));
}

void ClockQueue::clear() { unordered_ = first_ = count_ = 0; }

}  // namespace ironsand::machine
