#pragma once

// These are the small checks that both halves of `verify_ir` make, on a design's tables and on its
// bodies. Each throws at the line of the node that is being checked.

#include <string_view>

#include "core/fail.hpp"
#include "design/ir.hpp"

namespace ironsand::ir {

/// How deep loops and branches may be nested.
constexpr int max_nesting = 64;

class Checks {
 public:
  explicit Checks(const Design& design) : design_(design), where_(design.where) {}

 protected:
  /// Far more buffers than any tile has descriptors or lock values for.
  static constexpr int max_depth = 4096;

  void require(bool holds, std::string_view rule) const {
    if (!holds) reject(where_, "the design is malformed: {}", rule);
  }

  void require_range(std::int64_t number, std::int64_t least, std::int64_t most,
                     std::string_view what) const {
    if (number < least || number > most)
      reject(where_, "{} must be from {} to {}, not {}", what, least, most, number);
  }

  template <class Enum>
  void require_enumerator(Enum value, Enum last, std::string_view what) const {
    require_range(static_cast<std::int64_t>(value), 0, static_cast<std::int64_t>(last), what);
  }

  template <class Item>
  const Item& at(const std::vector<Item>& table, int id, std::string_view noun) const {
    if (id < 0 || id >= std::ssize(table))
      reject(where_, "the design is malformed: there is no {} {}", noun, id);
    return table[id];
  }

  const Tile& tile(TileId id) const { return at(design_.tiles, id, "tile"); }

  bool is_same_tile(TileId a, TileId b) const {
    const Tile &first = tile(a), &second = tile(b);
    return a == b ||
           (first.is_placed() && first.column == second.column && first.row == second.row);
  }

  void check_type(const Type& type) const {
    constexpr int max_rank = 64;
    require_range(static_cast<int>(type.dtype), 0, std::ssize(detail::dtype_rows) - 1,
                  "a dtype's number");
    require_range(std::ssize(type.shape), 0, max_rank, "an array's rank");
    std::int64_t elements = 1;
    for (const std::int64_t extent : type.shape) {
      // An extent of 0 counts as 1 here, since the strides are products of the others.
      require(extent >= 0 &&
                  !__builtin_mul_overflow(elements, std::max<std::int64_t>(extent, 1), &elements) &&
                  elements <= max_elements,
              "a shape has a negative extent, or more than 2^48 elements");
    }
  }

  void check_object_type(const Type& type) const {
    check_type(type);
    require(!type.is_scalar() && type.elements() > 0,
            "a buffer or fifo needs an array type with elements");
  }

  void check_channel(const Channel& channel) const {
    tile(channel.tile);
    require_enumerator(channel.direction, Direction::send, "a direction");
  }

  /// All of a chain but the values that it uses.
  void check_chain(const Chain& chain) const {
    // Amounts that a lock cannot hold are the machine's to report, so this only rules out overflow.
    constexpr int max_amount = 1 << 16;
    require(!chain.descriptors.empty(), "a chain needs at least one descriptor");
    for (const Descriptor& descriptor : chain.descriptors) {
      require((descriptor.buffer == none) != (descriptor.host == none),
              "a descriptor moves either a buffer or host memory");
      if (descriptor.buffer != none) at(design_.buffers, descriptor.buffer, "buffer");
      if (descriptor.next != none) at(chain.descriptors, descriptor.next, "descriptor");
      for (const auto& use : {descriptor.acquire, descriptor.release}) {
        if (!use) continue;
        at(design_.locks, use->lock, "lock");
        require_range(use->amount, -max_amount, max_amount, "a descriptor's lock amount");
      }
    }
  }

  const Design& design_;
  Location where_;
};

/// Checks a worker's body, or a sequence if `core` is null. The design's tables must have passed.
void verify_body(const Design& design, const Body& body, const Core* core, Location where);

}  // namespace ironsand::ir
