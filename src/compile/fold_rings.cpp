#include <algorithm>
#include <map>
#include <tuple>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// Whether two descriptors differ only in what follows them.
bool do_the_same(const ir::Descriptor& a, const ir::Descriptor& b) {
  const auto numbers = [](const ir::Descriptor& descriptor) {
    const auto lock = [](const std::optional<ir::LockUse>& use) {
      return use ? std::tuple(use->lock, use->amount, use->exact) : std::tuple(ir::none, 0, false);
    };
    const Iteration iteration = descriptor.iteration.value_or(Iteration{});
    const Packet packet = descriptor.packet.value_or(Packet{});
    return std::tuple(descriptor.offset.constant, descriptor.length.constant, descriptor.number,
                      descriptor.burst_bytes, lock(descriptor.acquire), lock(descriptor.release),
                      iteration.size, iteration.stride, iteration.current,
                      descriptor.packet.has_value(), packet.type, packet.id);
  };
  const auto level = [](const ir::Level& own) {
    return std::pair(own.size.constant, own.stride.constant);
  };
  const auto pad = [](const Pad& own) { return std::pair(own.before, own.after); };
  return a.buffer == b.buffer && numbers(a) == numbers(b) &&
         std::ranges::equal(a.dims, b.dims, {}, level, level) &&
         std::ranges::equal(a.padding, b.padding, {}, pad, pad);
}

bool is_plain_ring(const std::vector<ir::Descriptor>& chain) {
  const int length = static_cast<int>(chain.size());
  for (int i = 0; i < length; ++i) {
    if (chain[i].next != (i + 1) % length) return false;
  }
  return true;
}

/// How many distinct descriptors the ring starts with, if the rest only goes through those again.
/// Otherwise, its length.
std::size_t period_of(const std::vector<ir::Descriptor>& ring) {
  for (std::size_t period = 1; period < ring.size(); ++period) {
    const auto is_next = [&](const ir::Descriptor& one) { return do_the_same(one, ring[period]); };
    if (std::ranges::none_of(std::span(ring).first(period), is_next)) continue;
    for (std::size_t i = period; i < ring.size(); ++i) {
      if (!do_the_same(ring[i], ring[i % period])) return ring.size();
    }
    return period;
  }
  return ring.size();
}

}  // namespace

void fold_rings(ir::Design& design, std::vector<Diagnostic>& warnings) {
  std::map<int, std::int64_t> written;
  for (const ir::Dma& dma : design.dmas) {
    written[design.tiles[dma.channel.tile].position()] += std::ssize(dma.chain.descriptors);
  }
  for (ir::Dma& dma : design.dmas) {
    const ir::Tile& tile = design.tiles[dma.channel.tile];
    std::vector<ir::Descriptor>& ring = dma.chain.descriptors;
    // The device's compiler counts a tile's descriptors as they are written, before it folds any.
    if (written[tile.position()] > limits_of(tile.kind).descriptors || !is_plain_ring(ring)) {
      continue;
    }
    const std::size_t period = period_of(ring);
    if (period == ring.size()) continue;
    if (ring.size() % period == 0) {
      ring.resize(period);
      ring.back().next = 0;
      continue;
    }
    warnings.push_back(
        {Kind::descriptor,
         dma.where,
         fmt::format("this ring of {} descriptors ends part of the way through a repeat of its "
                     "first {}, and the device's compiler keeps only those",
                     ring.size(), period),
         {{dma.where, "give each descriptor a bd_id of its own, so that none is dropped"}}});
  }
}

}  // namespace ironsand
