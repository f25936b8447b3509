#include "design/control_overlay.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "core/fail.hpp"

namespace ironsand::ir {
namespace {

/// By row, for a tile that has no `controller_id`.
constexpr std::array<int, Device::rows> controller_ids = {15, 26, 27, 29, 30, 31};

TileId overlay_tile(Design& design, int column, int row) {
  const auto found = std::ranges::find_if(
      design.tiles, [&](const Tile& tile) { return tile.column == column && tile.row == row; });
  const auto id = static_cast<TileId>(found - design.tiles.begin());
  if (found == design.tiles.end())
    design.tiles.push_back({Device::kind_of_row(row), column, row, design.where});
  return id;
}

}  // namespace

void add_control_overlay(Design& design) {
  std::map<int, int> top_rows;
  for (const Tile& tile : design.tiles) {
    if (tile.is_placed() && design.device.contains(*tile.column, *tile.row))
      top_rows[*tile.column] = std::max(top_rows[*tile.column], *tile.row);
  }
  for (const auto& [column, top] : top_rows) {
    const TileId shim = overlay_tile(design, column, 0);
    for (int row = 0; row <= top; ++row) {
      // Each of the shim's two channels serves half of the rows.
      const int channel = row / (Device::rows / 2);
      for (const Flow& flow : design.flows) {
        const Tile& source = design.tiles[flow.source.tile];
        if (flow.packet_id || source.column != column || source.row != 0 ||
            flow.source.channel != channel)
          continue;
        fail(
            Kind::channels, flow.where,
            "the control overlay needs MM2S channel {} of shim tile ({}, 0), which this flow takes",
            channel, column);
      }
      const TileId tile = overlay_tile(design, column, row);
      const int id = design.tiles[tile].controller.value_or(Packet{controller_ids[row], 0}).id;
      design.control_flows.push_back(
          {{shim, "DMA", channel}, {{tile, "TileControl", 0}}, design.where, id, true, true});
    }
  }
}

}  // namespace ironsand::ir
