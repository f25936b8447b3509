#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

void check_chain_reach(const ir::Design& design, const ir::Channel& channel,
                       const ir::Chain& chain) {
  const ir::Tile& tile = design.tiles[channel.tile];
  const bool reaches_neighbours = tile.kind == TileKind::memory && channel.index < 4;
  for (const ir::Descriptor& descriptor : chain.descriptors) {
    const auto require = [&](ir::TileId owner_id, const auto& describe) {
      const ir::Tile& owner = design.tiles[owner_id];
      if (owner.position() == tile.position() ||
          (reaches_neighbours && ir::can_reach(tile, owner))) {
        return;
      }
      fail(Kind::placement, descriptor.where, "{} cannot reach {} on tile {}",
           design.describe(channel), describe(), owner.text());
    };
    if (descriptor.buffer != ir::none) {
      require(design.buffers[descriptor.buffer].tile,
              [&] { return design.describe_buffer(descriptor.buffer); });
    } else if (tile.kind != TileKind::shim) {
      reject(descriptor.where, "only a shim tile can move host memory");
    }
    for (const auto& use : {descriptor.acquire, descriptor.release}) {
      if (use)
        require(design.locks[use->lock].tile, [&] { return design.describe_lock(use->lock); });
    }
  }
}

void check_core_reach(const ir::Design& design, const ir::Core& core) {
  ir::walk(core.body.block, [&](const ir::Op& op) {
    const auto require = [&](ir::TileId owner, const auto& describe) {
      if (ir::can_reach(design.tiles[core.tile], design.tiles[owner])) return;
      throw Error(
          {Kind::placement,
           op.where,
           fmt::format("{} cannot reach {} on tile {}", design.describe(core), describe(),
                       design.tiles[owner].text()),
           {{core.where, "a core reaches its own tile and the core tiles north, south and west"}}});
    };
    if (const auto* use = op.as<ir::BufferRef>()) {
      require(design.buffers[use->buffer].tile,
              [&] { return design.describe_buffer(use->buffer); });
    } else if (const auto* lock = op.as<ir::UseLock>()) {
      require(design.locks[lock->lock].tile, [&] { return design.describe_lock(lock->lock); });
    }
  });
}

}  // namespace

void check_reach(const ir::Design& design) {
  for (const ir::Core& core : design.cores) check_core_reach(design, core);
  for (const ir::Dma& dma : design.dmas) check_chain_reach(design, dma.channel, dma.chain);
  ir::walk(design.sequence.block, [&](const ir::Op& op) {
    if (const auto* task = op.as<ir::ConfigureTask>()) {
      check_chain_reach(design, *task->target.channel, task->chain);
    }
  });
}

}  // namespace ironsand
