#include "ops/overlap.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace ironsand {

std::vector<const Slot*> inputs_at_risk(const OperatorDefinition& definition,
                                        const std::function<Overlap(const Slot&, const Slot&)>& of,
                                        Location where) {
  std::vector<const Slot*> inputs;
  for (const Slot* output : definition.slots()) {
    if (!output->is_written()) continue;
    for (const Slot* other : definition.slots()) {
      const Overlap shared = other == output ? Overlap::none : of(*output, *other);
      if (shared == Overlap::none) continue;
      if (other->is_written()) {
        reject(where, "{} writes both {} and {}, so they must not share memory", definition.name(),
               output->name(), other->name());
      }
      const bool is_safe = shared == Overlap::exact && definition.works_in_place(*other, *output);
      if (!is_safe && std::ranges::count(inputs, other) == 0) inputs.push_back(other);
    }
  }
  return inputs;
}

std::vector<const Slot*> inputs_at_risk(const OperatorDefinition& definition, const HostCall& call,
                                        Location where) {
  const auto of = [&](const Slot& first, const Slot& second) {
    const Tensor &a = call[first], &b = call[second];
    if (!overlap(a, b)) return Overlap::none;
    return a.data() == b.data() && a.bytes() == b.bytes() ? Overlap::exact : Overlap::partial;
  };
  return inputs_at_risk(definition, of, where);
}

std::vector<Argument> with_inputs_apart(const OperatorDefinition& definition,
                                        const HostCall& call) {
  std::vector<Argument> arguments(call.arguments().begin(), call.arguments().end());
  for (const Slot* slot : definition.slots()) {
    const auto overwrites = [&](const Slot* other) {
      return other->is_written() && overlap(call[*other], call[*slot]);
    };
    if (!slot->is_written() && std::ranges::any_of(definition.slots(), overwrites)) {
      arguments[slot->position()] = call[*slot].clone();
    }
  }
  return arguments;
}

}  // namespace ironsand
