#pragma once

// Two operators can meet on the chip only if one writes its elements in an order that the other can
// read. This file works that order out from their sequences, and joins the sequences into one.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "design/ir.hpp"

namespace ironsand::fusion {

/// The elements of a tensor that a stream visits, as runs of which no two could be one.
class Order {
 public:
  struct Run {
    std::int64_t offset, length;
    bool operator==(const Run&) const = default;
  };

  void append(Run run);
  void append(const Order& later);
  const std::vector<Run>& runs() const { return runs_; }
  std::int64_t length() const { return length_; }
  /// The `count` visits from the `first`th on, or as many of them as there are.
  Order slice(std::int64_t first, std::int64_t count) const;
  /// How many visits both make alike before they part.
  std::int64_t shared_start(const Order& other) const;
  bool operator==(const Order&) const = default;

 private:
  std::vector<Run> runs_;
  std::int64_t length_ = 0;
};

/// One of the streams that carry an operand.
struct Lane {
  /// At the shim.
  ir::EndId end;
  Order order = {};
  /// In place of `order` if that depends on the call. Equal formulas give equal orders.
  std::string formula = {};

  bool goes_like(const Lane& other) const {
    return order == other.order && formula == other.formula;
  }
};

/// The sequences of a fusion's members, as blocks of one body.
class Transfers {
 public:
  /// `constants` are the parameters that every call gives the same value.
  Transfers(std::vector<ir::Block> members, const std::map<ir::ValueId, std::int64_t>& constants);

  /// Throws unless each member queues all of its transfers before it waits for any, and all do so
  /// under one condition. `names` are the members'.
  void require_one_group(const std::vector<std::string>& names) const;
  /// The lanes that carry the parameter `host`, called `name`. Throws if one carries more.
  std::vector<Lane> lanes_of(ir::ValueId host, const std::string& name) const;
  /// Leaves out every transfer of that parameter.
  void drop(ir::ValueId host);

  /// Each member's sequence ends before the next one's starts.
  ir::Block in_turn() const;
  /// All transfers are queued before any is waited for. Members that cannot be taken apart like
  /// that run in turn, while the others' transfers are under way.
  ir::Block at_once() const;

 private:
  /// A sequence of one task group, which may stand under one `if`.
  struct Phases {
    ir::Block before_guard;
    std::optional<ir::Op> guard;
    ir::Block setup, starts, waits, frees, cleanup;
  };
  /// What a value is, in terms of the parameters.
  struct Formula {
    std::string text;
    std::optional<std::int64_t> number = {};
  };

  static std::optional<Phases> phases_of(const ir::Block& block);
  void learn(const ir::Op& op);
  Formula formula_of(ir::Extent extent) const;
  std::string guard_of(const Phases& phases) const;
  void add_visits(Lane& lane, const ir::Chain& chain, const std::string& name) const;

  std::vector<ir::Block> members_;
  std::map<ir::ValueId, Formula> formulas_;
};

}  // namespace ironsand::fusion
