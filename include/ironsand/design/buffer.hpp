#pragma once

/// @file
/// Buffers, the arrays that live in a tile's own memory.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/core/tensor.hpp"
#include "ironsand/design/tile.hpp"
#include "ironsand/design/value.hpp"

namespace ironsand {

/// How a `Buffer` is named, placed and first filled.
struct BufferOptions {
  /// What messages and MLIR call it. If it is empty, the buffer gets a numbered name.
  std::string name = {};
  /// What it holds when the design is loaded. It is converted to the buffer's dtype, and needs as
  /// many elements as the buffer. A single element sets only the first.
  Tensor initial_value = {};
  /// The tile whose memory holds it. By default it is the tile of the one worker that uses it, so a
  /// buffer that workers share must be given one.
  std::optional<Tile> tile = {};
  /// Lets the sequence write it, one 32-bit word at a time, as `buffer[i] = v`.
  bool runtime_parameter = false;
  /// Fixes its start, in bytes from the start of the tile's memory. By default the compiler
  /// chooses.
  std::optional<std::int64_t> address = {};
  /// The bank of the tile's memory that it must lie in. By default the compiler chooses.
  std::optional<int> bank = {};
};

/// An array in a tile's memory. It keeps its contents from one pass of a worker to the next, and
/// from call to call. Copies of this object refer to the same buffer.
class Buffer {
 public:
  /// Declares a buffer, which becomes part of a design when a body uses it. Throws if `type` is a
  /// scalar or has no elements.
  explicit Buffer(Type type, BufferOptions options = {}, Location where = {});

  /// Returns the name that it was given, or else its numbered one.
  const std::string& name() const;
  /// Returns the dtype and shape that it was declared with.
  const Type& type() const;
  /// Returns the tile that it was given, or else that of its first user. It has none until then.
  std::optional<Tile> tile() const;
  /// Puts the buffer on `tile`, as its first use by a worker there would. This does nothing if it
  /// was given a tile, and throws if a worker on another tile already uses it.
  void attach(const Tile& tile, Location where = {}) const;

  /// Returns the whole buffer as an `Array` of the body that is being traced.
  Array array(Location where = {}) const;
  /// Reads or writes one element of a one-dimensional buffer, in the body that is being traced.
  Element operator[](const Operand& index) const { return array(index.where)[index]; }
  /// Reads or writes one element, given an index for each dimension, in the body that is being
  /// traced.
  Element at(const std::vector<Operand>& indices, Location where = {}) const {
    return array(where).at(indices, where);
  }

 private:
  friend class Builder;
  struct Node;
  std::shared_ptr<Node> node_;
};

}  // namespace ironsand
