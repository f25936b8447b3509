#pragma once

// What the public handles point to. They exist before any Program does, so they hold no IR ids.

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/lock.hpp"

namespace ironsand {

struct Tile::Node {
  TileKind kind;
  std::optional<int> column, row;
  Location where;
};

struct Buffer::Node {
  Type type;
  BufferOptions options;
  Location where;
  std::optional<Tile> first_user;
};

struct Lock::Node {
  Tile tile;
  LockOptions options;
  Location where;
};

namespace detail {

struct Network;

struct LinkNode {
  std::vector<EndNode*> sources, targets;
  std::vector<std::int64_t> offsets;
  Tile tile;
  Location where;
};

struct EndNode {
  static EndNode& of(const FifoEnd& end);

  FifoNode* fifo;
  bool is_producer;
  EndOptions options;
  Location where;
  std::optional<Tile> tile = {};
  Location attached_at = Location::unknown();
  LinkNode* link = nullptr;
  /// A consumer on a shim is the same as the first such consumer.
  EndNode* same_as = nullptr;
};

struct FifoNode {
  Type type;
  FifoOptions options;
  Location where;
  Network* network;
  std::optional<int> iteration_count = {};
  EndNode* producer = nullptr;
  std::vector<EndNode*> consumers = {};
  EndNode* host_consumer = nullptr;
};

/// Owns fifos that links join. They point at each other freely, and every handle shares the whole,
/// so there is no cycle of owners.
struct Network : std::enable_shared_from_this<Network> {
  /// Takes over everything in `other`, which from then on only keeps this one alive.
  void absorb(Network& other);

  std::list<FifoNode> fifos;
  std::list<EndNode> ends;
  std::list<LinkNode> links;
  std::shared_ptr<Network> absorbed_by;
};

}  // namespace detail
}  // namespace ironsand
