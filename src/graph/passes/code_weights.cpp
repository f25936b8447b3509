// The pass that encodes the weights which operators read as coded rows.

#include <algorithm>

#include "core/fail.hpp"
#include "graph/passes/passes.hpp"
#include "graph/refusal.hpp"

namespace ironsand::passes {
namespace {

/// A handle to the coded rows, or why there are none.
std::pair<Handle, std::string> encoded(const Slot& slot, const Handle& plain) {
  if (plain.role() != Role::weight) return {{}, "it is not a weight"};
  Handle coded;
  const std::string refusal = refusal_of([&] {
    const std::int64_t start = *plain.offset().constant() * size_of(plain.dtype());
    const Tensor rows = slot.device_form(plain.storage()->host.view(start, slot.type()));
    coded = weight(rows, plain.name() + ".coded");
  });
  return {coded, refusal};
}

}  // namespace

bool codes_a_weight(const OperatorDefinition& definition, const Field& field) {
  return std::ranges::any_of(definition.slots(), [&](const Slot* slot) {
    return slot->options().coded && slot->options().coded->when == &field;
  });
}

Step with_coded_weights(Step step, Context& context) {
  const Operator op = step.op;
  for (const Slot* slot : op.definition().slots()) {
    if (!slot->is_coded()) continue;
    const Handle plain = step.slots[slot->position()];
    const auto [known, is_new] = context.coded_weights.try_emplace(
        {plain.storage(), *plain.offset().constant(), slot->device_type().shape});
    if (is_new) known->second = encoded(*slot, plain);
    const auto& [coded, refusal] = known->second;
    if (coded) {
      step.slots[slot->position()] = coded;
      continue;
    }
    const std::string problem =
        fmt::format("{} cannot read {} as coded rows: {}", op.name(), plain.name(), refusal);
    const Field* flag = slot->options().coded.value_or(Coding()).when;
    if (flag == nullptr) reject(step.where, "{}", problem);
    context.warn(step.where, problem + "; it is read plain");
    step = context.retuned(step, {{flag->name(), false}});
  }
  return step;
}

void code_weights(Plan& plan) {
  for (std::optional<Unit>& unit : plan.places) {
    // The members of a fusion have had theirs coded.
    if (!unit || unit->fusion) continue;
    unit->step = with_coded_weights(plan.context.retuned(unit->step, {}), plan.context);
  }
}

}  // namespace ironsand::passes
