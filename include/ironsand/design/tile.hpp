#pragma once

#include <memory>
#include <optional>

#include "ironsand/core/location.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand {

/// How a tile's buffers get their addresses.
enum class AllocationScheme {
  automatic,   ///< By banks if that fits, and otherwise in sequence.
  bank_aware,  ///< Spread over the memory's banks.
  sequential,  ///< One after another.
};

/// A request for a tile, with as much of its position as matters. Copies are the same request, so
/// whatever is put on one ends up together; the placer may still merge separate requests for
/// memory and shim tiles.
class Tile {
 public:
  /// The tile at this position; the row decides its kind.
  Tile(int column, int row, Location where = {});
  Tile(TileKind kind, std::optional<int> column, std::optional<int> row, Location where = {});

  static Tile any(TileKind kind, Location where = {}) { return {kind, {}, {}, where}; }
  static Tile in_column(TileKind kind, int column, Location where = {}) {
    return {kind, column, {}, where};
  }

  /// A new request like this one, whose buffers are laid out by `scheme`.
  Tile with_allocation(AllocationScheme scheme) const;

  TileKind kind() const;
  AllocationScheme allocation() const;
  std::optional<int> column() const;
  std::optional<int> row() const;
  /// The same request, or two for the same position.
  bool operator==(const Tile& other) const;

 private:
  friend class Builder;
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand
