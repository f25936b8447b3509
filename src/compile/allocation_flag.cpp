#include "compile/allocation_flag.hpp"

#include "design/dialect.hpp"
#include "design/ir.hpp"

namespace ironsand {

Design with_allocation_scheme(const Design& design, std::string_view name, Location where) {
  const AllocationScheme scheme = dialect::allocation_scheme(name, where);
  auto changed = std::make_shared<ir::Design>(design.ir());
  for (ir::Tile& tile : changed->tiles) {
    if (tile.kind != TileKind::shim && tile.allocation == AllocationScheme::automatic) {
      tile.allocation = scheme;
    }
  }
  return Design(std::move(changed));
}

}  // namespace ironsand
