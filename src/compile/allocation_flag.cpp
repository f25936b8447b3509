#include "compile/allocation_flag.hpp"

#include "design/dialect.hpp"
#include "design/references.hpp"

namespace ironsand {

Design with_allocation_scheme(const Design& design, std::string_view name, Location where) {
  const AllocationScheme scheme = dialect::allocation_scheme(name, where);
  return ir::with_change(design, [&](ir::Design& changed) {
    for (ir::Tile& tile : changed.tiles) {
      if (tile.kind != TileKind::shim && tile.allocation == AllocationScheme::automatic) {
        tile.allocation = scheme;
      }
    }
  });
}

}  // namespace ironsand
