#include "ironsand/ops/sequence.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand {
namespace {

/// The per-call value that bounds the operand's leading axis, or null if calls cannot bound it.
const PerCall* leading_bound(const OperatorDefinition& definition, const Slot& slot,
                             Location where) {
  const std::vector<Extent> extents = slot.extents();
  const PerCall* found = nullptr;
  for (const PerCall* value : definition.values()) {
    if (!value->varies() || value->bounded() == nullptr) continue;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
      if (extents[axis].param() != value->bounded()) continue;
      if (axis > 0) {
        fail(Kind::unsupported, where, "bounding an inner axis of {} is not built", slot.name());
      }
      found = value;
    }
  }
  return found;
}

/// How the lanes of one operand divide it.
struct LanePlan {
  const Slot* slot;
  std::vector<TransferPattern> patterns = {};
  /// Under a bound, how many turns each lane takes.
  std::optional<Value> turns = {};
};

LanePlan plan_lanes(const OperatorDefinition& definition, const Slot& slot,
                    const OperandLanes& operand, const TracedCall& call, Location where) {
  if (slot.use() == SlotUse::in_out) {
    fail(Kind::unsupported, where, "{} is an InOut, so {} needs a sequence() of its own",
         slot.name(), definition.name());
  }
  if (operand.ends.empty()) reject(where, "{}'s {} has no fifos", definition.name(), slot.name());
  const Type type = definition.staged_type(slot);
  const std::int64_t lanes = std::ssize(operand.ends);
  const std::int64_t row = type.is_scalar() ? 1 : type.elements() / type.shape[0];
  const PerCall* bound = operand.replicate ? nullptr : leading_bound(definition, slot, where);
  const std::int64_t unit =
      bound != nullptr && operand.rows_per_turn
          ? *operand.rows_per_turn * row
          : operand.object_elements.value_or(operand.ends[0].type().elements());
  const std::int64_t shares = operand.replicate ? 1 : lanes;
  if (unit < 1 || type.elements() % (shares * unit) != 0) {
    reject(where, "{}: its {}, {}, is not whole objects of {} on {}", definition.text(),
           slot.name(), type.text(), unit, counted(lanes, "lane"));
  }

  LanePlan plan{&slot};
  if (bound != nullptr) plan.turns = floor_divide(call[*bound] * row - 1, lanes * unit) + 1;
  const std::int64_t share = type.elements() / shares;
  for (std::int64_t lane = 0; lane < lanes; ++lane) {
    if (plan.turns) {
      plan.patterns.push_back({lane * unit, {{*plan.turns, lanes * unit}, {1, unit}, {unit, 1}}});
    } else {
      plan.patterns.push_back({lane % shares * share, {{share, 1}}});
    }
  }
  return plan;
}

}  // namespace

void default_sequence(const OperatorDefinition& definition, const TracedCall& call,
                      const std::vector<OperandLanes>& operands, Location where) {
  if (operands.size() != definition.slots().size()) {
    reject<TypeError>(where, "{} has {}, but lanes are given for {}", definition.name(),
                      counted(std::ssize(definition.slots()), "operand"), operands.size());
  }
  std::vector<LanePlan> plans;
  for (const Slot* slot : definition.slots()) {
    plans.push_back(plan_lanes(definition, *slot, operands[slot->position()], call, where));
  }
  const auto move = [&] {
    const TaskGroup group(where);
    for (const auto& [slot, patterns, turns] : plans) {
      for (std::size_t lane = 0; lane < patterns.size(); ++lane) {
        const FifoEnd& end = operands[slot->position()].ends[lane];
        const TransferOptions options{
            .pattern = patterns[lane], .wait = slot->is_written(), .group = group};
        if (slot->is_written()) {
          end.drain(call[*slot], options, where);
        } else {
          end.fill(call[*slot], options, where);
        }
      }
    }
    group.finish(where);
  };
  // A transfer cannot be empty, so a call with a bound of 0 makes none.
  const auto bounded =
      std::ranges::find_if(plans, [](const LanePlan& plan) { return plan.turns.has_value(); });
  if (bounded == plans.end()) return move();
  if_(*bounded->turns > 0, move);
}

}  // namespace ironsand
