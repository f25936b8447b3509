#include "graph/fusion/side_by_side.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

#include "compile/image.hpp"
#include "core/fail.hpp"
#include "graph/fusion/renumber.hpp"

namespace ironsand::fusion {
namespace {

bool is_pinned_core(const ir::Tile& tile) {
  return tile.kind == TileKind::core && tile.is_placed();
}

bool names_registers(const ir::Op& op) {
  if (const auto* task = op.as<ir::ConfigureTask>()) return task->target.end == ir::none;
  if (const auto* wait = op.as<ir::AwaitToken>()) return wait->target.end == ir::none;
  return op.as<ir::WriteRegister>() || op.as<ir::WriteBlock>() || op.as<ir::PatchAddress>() ||
         op.as<ir::PushQueue>() || op.as<ir::ControlPacket>() || op.as<ir::LoadDevice>() ||
         op.as<ir::RunSequence>() || op.as<ir::ReadScratchpad>() || op.as<ir::SyncScratchpad>() ||
         op.as<ir::CreateScratchpad>() || op.as<ir::UpdateFromScratchpad>();
}

/// Whether the block comes to an endless loop with nothing held, and carries nothing round it.
bool loops_with_empty_hands(const ir::Block& block, const ir::Body& body) {
  const auto is_endless = [&](const ir::Op& op) {
    return op.as<ir::For>() != nullptr && ir::is_endless(*op.as<ir::For>(), body);
  };
  const auto endless = std::ranges::find_if(block, is_endless);
  if (endless == block.end()) return false;
  bool takes_or_stores = false;
  const std::span before(block.begin(), endless);
  ir::walk(before, [&](const ir::Op& op) {
    takes_or_stores |= op.as<ir::Acquire>() || op.as<ir::UseLock>() || op.as<ir::Store>();
  });
  const ir::For& loop = *endless->as<ir::For>();
  return !takes_or_stores && loop.carried.empty() &&
         (std::ranges::none_of(loop.body, is_endless) || loops_with_empty_hands(loop.body, body));
}

struct Shift {
  int east, north;
};

/// The lowest place where all of a part's pinned cores are free. Each column that a configuration
/// uses takes time to load, so places within the first `columns` come first.
std::optional<Shift> free_place(const ir::Design& part, const std::set<int>& taken, int columns) {
  std::optional<std::tuple<int, int, int>> best;
  for (int north = 0; north < Device::cores_per_column; ++north) {
    for (int east = 0; east < part.device.columns(); ++east) {
      int reach = columns;
      const auto is_free = [&](const ir::Tile& tile) {
        if (!is_pinned_core(tile)) return true;
        const int column = *tile.column + east, row = *tile.row + north;
        reach = std::max(reach, column + 1);
        return part.device.contains(column, row) && !taken.contains(column * Device::rows + row);
      };
      if (!std::ranges::all_of(part.tiles, is_free)) continue;
      const std::tuple rank(reach, north, east);
      best = std::min(best.value_or(rank), rank);
    }
  }
  if (!best) return std::nullopt;
  return Shift{std::get<2>(*best), std::get<1>(*best)};
}

void move_part(ir::Design& part, std::optional<Shift> shift, std::set<int>& taken) {
  for (ir::Tile& tile : part.tiles) {
    if (shift && is_pinned_core(tile)) {
      *tile.column += shift->east;
      *tile.row += shift->north;
      taken.insert(tile.position());
      continue;
    }
    // For a shim or a memory tile, a column alone is a wish that the placer may overrule.
    const bool keeps_column = shift && tile.column && tile.kind != TileKind::core;
    tile.row.reset();
    if (keeps_column) {
      tile.column = std::min(*tile.column + shift->east, part.device.columns() - 1);
    } else {
      tile.column.reset();
    }
  }
  for (ir::FifoEnd& end : part.ends) {
    if (part.tiles[end.tile].kind != TileKind::core) end.channel.reset();
  }
}

void rename_part(ir::Design& part, std::string name, std::size_t position) {
  std::ranges::replace(name, '.', '_');
  const auto rename = [&](std::string& own) {
    if (own.empty()) return;
    if (own.starts_with(name + "_")) own.erase(0, name.size() + 1);
    own = fmt::format("{}{}_{}", name, position, own);
  };
  for (ir::Fifo& fifo : part.fifos) rename(fifo.options.name);
  for (ir::Buffer& buffer : part.buffers) rename(buffer.name);
  for (ir::Lock& lock : part.locks) rename(lock.name);
  for (ir::Core& core : part.cores) rename(core.name);
  ir::walk(part.sequence.block, [&](ir::Op& op) {
    if (auto* task = op.as<ir::ConfigureTask>()) rename(task->target.name);
    if (auto* wait = op.as<ir::AwaitToken>()) rename(wait->target.name);
  });
}

}  // namespace

int Footprint::columns() const {
  const int channels = limits_of(TileKind::shim).dma_channels;
  return std::max((std::max(inputs, outputs) + channels - 1) / channels,
                  (cores + Device::cores_per_column - 1) / Device::cores_per_column);
}

Footprint footprint_of(const ir::Design& design) {
  Footprint taken{.cores = static_cast<int>(design.cores.size())};
  for (const ir::FifoEnd& end : design.ends) {
    if (design.tiles[end.tile].kind != TileKind::shim) continue;
    ++(end.is_producer ? taken.inputs : taken.outputs);
  }
  return taken;
}

Footprint room_on(const Device& device) {
  const int channels = limits_of(TileKind::shim).dma_channels * device.columns();
  return {Device::cores_per_column * device.columns(), channels, channels};
}

void require_movable(const ir::Design& design, const std::string& name) {
  bool is_fixed = !design.flows.empty() || !design.dmas.empty() || !design.shim_ports.empty() ||
                  !design.control_flows.empty() || !design.switches.empty() ||
                  !design.scratchpad.empty() || design.trace || design.module;
  ir::walk(design.sequence.block, [&](const ir::Op& op) { is_fixed |= names_registers(op); });
  if (is_fixed) {
    reject(design.where, "{} sets up flows, DMAs, registers or a trace by hand, so it cannot move",
           name);
  }
}

void require_repeatable(const ir::Design& design, const std::string& name) {
  for (const ir::Core& core : design.cores) {
    if (loops_with_empty_hands(core.body.block, core.body)) continue;
    reject(core.where,
           "a worker of {} ends, or keeps something from one pass of its loop to the next, so a "
           "second call needs a load",
           name);
  }
  const auto is_preset = [](const ir::Buffer& buffer) {
    return buffer.initial_value && !buffer.is_parameter;
  };
  const auto runs_out = [](const ir::Fifo& fifo) {
    return !fifo.options.initial_values.empty() || fifo.iteration_count;
  };
  if (std::ranges::any_of(design.buffers, is_preset) ||
      std::ranges::any_of(design.fifos, runs_out)) {
    reject(design.where,
           "{} has initial values or an iteration count, so a second call needs a load", name);
  }
}

std::vector<ir::Tile> require_fit(const ir::Design& design) {
  const Footprint taken = footprint_of(design), room = room_on(design.device);
  if (!taken.is_within(room)) {
    fail(taken.cores > room.cores ? Kind::placement : Kind::channels, design.where,
         "together they take {} cores, {} streams in and {} out, and {} has {}, {} and {}",
         taken.cores, taken.inputs, taken.outputs, design.device.name(), room.cores, room.inputs,
         room.outputs);
  }
  return compile(design)->design.tiles;
}

SideBySide lay_side_by_side(const std::vector<Part>& parts, const std::string& name) {
  const ir::Design& first = parts.front().design.ir();
  SideBySide laid{{.device = first.device, .name = name, .where = first.where}, {}};
  laid.design.sequence_where = first.sequence_where;
  Footprint total;
  for (const Part& part : parts) total = total + footprint_of(part.design.ir());
  std::set<int> taken;
  for (const Part& part : parts) {
    ir::Design own = part.design.ir();
    require_movable(own, part.name);
    move_part(own, part.keeps_cores ? free_place(own, taken, total.columns()) : std::nullopt,
              taken);
    rename_part(own, part.name, laid.sequences.size());
    laid.sequences.push_back(append_array(laid.design, std::move(own)));
  }
  return laid;
}

}  // namespace ironsand::fusion
