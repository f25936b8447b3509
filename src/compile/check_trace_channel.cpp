#include <algorithm>

#include "compile/passes.hpp"
#include "core/fail.hpp"

namespace ironsand {
namespace {

/// For each input channel of a shim, a flow that ends there, or null.
std::vector<const ir::Flow*> flows_into_shim(const ir::Design& design, int column) {
  std::vector<const ir::Flow*> flows(limits_of(TileKind::shim).dma_channels);
  for (const ir::Flow& flow : design.flows) {
    for (const ir::Port& target : flow.targets) {
      const ir::Tile& tile = design.tiles[target.tile];
      if (target.kind == PortKind::dma && tile.kind == TileKind::shim && tile.column == column) {
        flows[target.channel] = &flow;
      }
    }
  }
  return flows;
}

}  // namespace

void check_trace_channel(const ir::Design& design, std::vector<Diagnostic>& warnings) {
  if (!design.trace || design.trace->units.empty()) return;
  const auto has_free_channel = [&](int column) {
    return std::ranges::count(flows_into_shim(design, column), nullptr) > 0;
  };
  const int egress = design.trace->egress_column;
  if (has_free_channel(egress)) return;

  const std::vector<const ir::Flow*> flows = flows_into_shim(design, egress);
  Diagnostic warning{Kind::channels, flows.back()->where,
                     fmt::format("the event trace needs an input channel of shim tile ({}, 0), and "
                                 "both are taken",
                                 egress)};
  for (const ir::Flow* flow : flows) {
    warning.notes.push_back(
        {flow->where, flow->fifo == ir::none
                          ? "this flow takes one"
                          : fmt::format("fifo '{}' takes one", design.fifos[flow->fifo].name())});
  }
  std::optional<int> nearest;
  for (int column = 0; column < design.device.columns(); ++column) {
    if (!has_free_channel(column)) continue;
    if (!nearest || std::abs(column - egress) < std::abs(*nearest - egress)) nearest = column;
  }
  warning.notes.push_back(
      {warning.where, nearest ? fmt::format("give enable_trace egress_shim_col={}", *nearest)
                              : "no shim tile has one free; join two results into one fifo"});
  warnings.push_back(std::move(warning));
}

}  // namespace ironsand
