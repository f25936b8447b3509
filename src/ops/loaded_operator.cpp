#include <algorithm>
#include <functional>
#include <utility>

#include "core/fail.hpp"
#include "ironsand/ops/operator.hpp"
#include "ops/blocks.hpp"
#include "ops/overlap.hpp"
#include "runtime/observer.hpp"
#include "timing/host_copy.hpp"

namespace ironsand {
namespace {

/// The error at the line that made the operator; the design's own line becomes a note.
Error blamed_on(const Operator& op, const Error& error, Location where) {
  Diagnostic diagnostic = error.diagnostic();
  if (diagnostic.where.known() && diagnostic.where != where) {
    diagnostic.notes.insert(diagnostic.notes.begin(), {diagnostic.where, "in its design, here"});
  }
  diagnostic.where = where;
  diagnostic.message = op.text() + ": " + diagnostic.message;
  return Error(std::move(diagnostic));
}

Executable load_design(const Operator& op, const SharedTiles& tiles, const Options& options) {
  const Design design = op.design();
  try {
    return {design, tiles, options};
  } catch (const Error& error) {
    throw blamed_on(op, error, op.definition().where());
  }
}

}  // namespace

LoadedOperator::LoadedOperator(const Operator& op, const SharedTiles& tiles, const Options& options)
    : op_(op.resolved()),
      tiles_(tiles),
      options_(options),
      executable_(load_design(op_, tiles, options)) {
  const OperatorDefinition& definition = op_.definition();
  for (const Slot* slot : definition.slots()) {
    const Type declared = slot->device_type();
    const Type staged = definition.staged_type(*slot);
    if (staged == declared) continue;
    if (!std::ranges::equal(staged.shape, declared.shape, std::greater_equal())) {
      definition.refuse(fmt::format("{} cannot be staged as {}", declared.text(), staged.text()));
    }
    staging_.resize(definition.slots().size());
    staging_[slot->position()] = Tensor::zeros(staged);
  }
}

CallResult LoadedOperator::call(const std::vector<Tensor>& operands, const Values& values,
                                Location where) {
  const std::vector<Argument> arguments = op_.arguments(operands, values, where);
  for (const Slot* slot : op_.definition().slots()) {
    if (slot->is_coded() && operands[slot->position()].dtype() != DType::u8) {
      reject<TypeError>(where, "{} reads {} as coded rows; pass {}.device_form(weights)",
                        op_.name(), slot->name(), slot->name());
    }
  }
  for (const auto& [name, number] : values) {
    if (!op_.varying().contains(name)) {
      reject<TypeError>(where, "{} was loaded with a fixed {}; load with_varying({{\"{}\"}})",
                        op_.name(), name, name);
    }
  }
  return run(HostCall(arguments), where);
}

CallResult LoadedOperator::run(const HostCall& call, Location where) {
  const CallScope scope(CallScope::Of::op,
                        [&] { return CallLabel{op_.name(), op_.text(), op_.tolerance()}; });
  const std::lock_guard guard(*mutex_);
  if (!executable_.is_current()) executable_ = load_design(op_, tiles_, options_);
  CallResult total;
  const auto launch = [&](std::span<const Argument> arguments) {
    try {
      total.predicted_nanoseconds.append(executable_.call(arguments, where).predicted_nanoseconds);
    } catch (const Error& error) {
      throw blamed_on(op_, error, where);
    }
  };
  const OperatorDefinition& definition = op_.definition();
  const std::vector<const Slot*> at_risk = inputs_at_risk(definition, call, where);
  if (staging_.empty() && at_risk.empty()) {
    definition.dispatch(call, std::ref(launch));
    return total;
  }

  const auto staging_of = [&](const Slot* slot) {
    return staging_.empty() ? Tensor() : staging_[slot->position()];
  };
  std::int64_t copied_bytes = 0;
  std::vector<Argument> staged(call.arguments().begin(), call.arguments().end());
  for (const Slot* slot : definition.slots()) {
    if (const Tensor buffer = staging_of(slot)) {
      // Outputs are copied in too, since a design may write only a part of one.
      copy_corner(call[*slot], buffer, call[*slot].shape());
      staged[slot->position()] = buffer;
      copied_bytes += (slot->is_written() ? 2 : 1) * call[*slot].bytes();
    } else if (std::ranges::count(at_risk, slot) > 0) {
      staged[slot->position()] = call[*slot].clone();
      copied_bytes += call[*slot].bytes();
    }
  }
  definition.dispatch(HostCall(staged), std::ref(launch));
  for (const Slot* slot : definition.slots()) {
    const Tensor buffer = staging_of(slot);
    if (buffer && slot->is_written()) copy_corner(buffer, call[*slot], call[*slot].shape());
  }
  total.predicted_nanoseconds.add_host_nanoseconds(timing::host_copy_nanoseconds(copied_bytes));
  return total;
}

}  // namespace ironsand
