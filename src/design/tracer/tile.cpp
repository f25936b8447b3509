#include "ironsand/design/tile.hpp"

#include "core/fail.hpp"
#include "design/tracer/nodes.hpp"

namespace ironsand {

Tile::Tile(int column, int row, Location where)
    : Tile(Device::kind_of_row(row), column, row, where) {}

Tile::Tile(TileKind kind, std::optional<int> column, std::optional<int> row, Location where)
    : node_(std::make_shared<const Node>(Node{kind, column, row, where})) {
  if (column.value_or(0) < 0 || row.value_or(0) < 0) {
    fail(Kind::placement, where, "a tile's column and row cannot be negative");
  }
  if (row && Device::kind_of_row(*row) != kind) {
    reject(where, "a {} is needed here, and row {} holds {}s", name_of(kind), *row,
           name_of(Device::kind_of_row(*row)));
  }
}

Tile Tile::with_allocation(AllocationScheme scheme) const {
  Node node = *node_;
  node.allocation = scheme;
  Tile request = *this;
  request.node_ = std::make_shared<const Node>(node);
  return request;
}

TileKind Tile::kind() const { return node_->kind; }
AllocationScheme Tile::allocation() const { return node_->allocation; }
std::optional<int> Tile::column() const { return node_->column; }
std::optional<int> Tile::row() const { return node_->row; }

bool Tile::operator==(const Tile& other) const {
  return node_ == other.node_ ||
         (column() && row() && column() == other.column() && row() == other.row());
}

}  // namespace ironsand
