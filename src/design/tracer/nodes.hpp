#pragma once

// What the public handles, such as `Tile` and `ObjectFifo`, point to. Handles exist before any
// Program does, so these hold no IR ids.

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ironsand/design/buffer.hpp"
#include "ironsand/design/fifo.hpp"
#include "ironsand/design/lock.hpp"

namespace ironsand {

/// The name of a fifo or buffer that was given none. Until its design is finished, the number is
/// unique in the process; it is then replaced by the number's rank within the design.
struct AutomaticName {
  std::int64_t number;
  /// What links have added, as in "of3_split0".
  std::string suffix = {};

  std::string text(const std::string& prefix) const {
    return prefix + std::to_string(number) + suffix;
  }
};
constexpr const char* fifo_prefix = "of";
constexpr const char* buffer_prefix = "buf_";

struct Tile::Node {
  TileKind kind;
  std::optional<int> column, row;
  Location where;
  AllocationScheme allocation = AllocationScheme::automatic;
};

struct Buffer::Node {
  Type type;
  BufferOptions options;
  Location where;
  std::optional<Tile> first_user;
  std::optional<AutomaticName> automatic_name;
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
  static FifoNode& of(const ObjectFifo& fifo) { return *fifo.node_; }

  Type type;
  FifoOptions options;
  Location where;
  Network* network;
  std::optional<AutomaticName> automatic_name;
  std::optional<int> iteration_count = {};
  std::optional<std::uint32_t> raw_pad_word = {};
  /// A worker may acquire more objects than the depth, and the compiler then makes room for them.
  bool grows_to_fit = false;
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
