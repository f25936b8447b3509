#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/tile.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

struct BufferOptions {
  std::string name = {};
  /// Written once, when the design is loaded.
  Tensor initial_value = {};
  /// By default, the tile of the one worker that uses it.
  std::optional<Tile> tile = {};
  /// The sequence may write it, a 32-bit word at a time: `buffer[i] = v`.
  bool runtime_parameter = false;
  std::optional<std::int64_t> address = {};
  /// The bank of the tile's memory that it must lie in.
  std::optional<int> bank = {};
};

/// Memory on a tile. It keeps its contents from pass to pass and from call to call.
class Buffer {
 public:
  explicit Buffer(Type type, BufferOptions options = {}, Location where = {});

  const std::string& name() const;
  const Type& type() const;
  std::optional<Tile> tile() const;
  /// Puts the buffer with the worker on `tile`, as its first use in a body would.
  void attach(const Tile& tile, Location where = {}) const;

  /// The whole buffer, in the body being traced.
  Array array(Location where = {}) const;
  Element operator[](const Operand& index) const { return array(index.where)[index]; }
  Element at(const std::vector<Operand>& indices, Location where = {}) const {
    return array(where).at(indices, where);
  }

 private:
  friend class Builder;
  struct Node;
  std::shared_ptr<Node> node_;
};

}  // namespace ironsand
