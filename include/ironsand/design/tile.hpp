#pragma once

/// @file
/// Says which tile of the array a worker, a buffer or a link is put on.

#include <memory>
#include <optional>

#include "ironsand/core/location.hpp"
#include "ironsand/device/device.hpp"

namespace ironsand {

/// How a tile's buffers get their addresses.
enum class AllocationScheme {
  automatic,   ///< As `bank_aware` if that fits, and otherwise as `sequential`.
  bank_aware,  ///< They are spread over the memory's banks.
  sequential,  ///< They lie one after another.
};

/// A request for a tile, with as much of its position as matters. The compiler chooses the rest.
///
/// Copies are the same request, so whatever is put on them ends up together. Separate requests for
/// memory tiles or shims may still be given the same tile.
class Tile {
 public:
  /// Requests the tile at this position. The row decides its kind.
  Tile(int column, int row, Location where = {});
  /// Requests a tile of `kind`, with a column, a row, both or neither. Throws if a number is
  /// negative, or if that row holds another kind.
  Tile(TileKind kind, std::optional<int> column, std::optional<int> row, Location where = {});

  /// Requests a tile of `kind`, and leaves its position to the compiler.
  static Tile any(TileKind kind, Location where = {}) { return {kind, {}, {}, where}; }
  /// Requests a tile of `kind` in a given column, and leaves its row to the compiler.
  static Tile in_column(TileKind kind, int column, Location where = {}) {
    return {kind, column, {}, where};
  }

  /// Returns a new request like this one, whose buffers are laid out by `scheme`.
  Tile with_allocation(AllocationScheme scheme) const;

  /// Returns whether a core tile, a memory tile or a shim is requested.
  TileKind kind() const;
  /// Returns how the tile's buffers will get their addresses.
  AllocationScheme allocation() const;
  /// Returns the column that was asked for, if any. It does not show what the compiler chooses.
  std::optional<int> column() const;
  /// Returns the row that was asked for, if any. It does not show what the compiler chooses.
  std::optional<int> row() const;
  /// Two tiles are equal if they are the same request, or if both name the same column and row.
  bool operator==(const Tile& other) const;

 private:
  friend class Builder;
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace ironsand
