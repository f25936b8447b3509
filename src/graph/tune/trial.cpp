#include "graph/tune/trial.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "core/fail.hpp"
#include "ops/blocks.hpp"
#include "timing/finished_call.hpp"
#include "timing/recorded_call.hpp"

namespace ironsand::tuning {

Tensor made_up_operand(const OperatorDefinition& definition, const Type& type, std::uint64_t seed) {
  std::int64_t limit = is_float(type.dtype) ? 1 : 100;
  for (const Slot* other : definition.slots()) {
    const Type each = other->type();
    for (const std::int64_t length : each.shape) limit = std::min(limit, length);
  }
  // Drawing a whole weight would take longer than a trial. A prime period suits no tile.
  constexpr std::int64_t period = 65521;
  const Tensor drawn = Tensor::random({type.dtype, {std::min(type.elements(), period)}}, seed, 0,
                                      static_cast<double>(limit));
  Tensor operand = Tensor::zeros(type);
  for (std::int64_t at = 0; at < operand.bytes(); at += drawn.bytes()) {
    std::memcpy(operand.data() + at, drawn.data(), std::min(drawn.bytes(), operand.bytes() - at));
  }
  return operand;
}

std::array<double, 3> times_after_entries(const Prediction& alone) {
  using enum timing::Entry;
  const auto launches = timing::RecordedCall::all_in(alone);
  if (launches.empty()) return {};
  const auto entering = [&](timing::Entry entry) { return launches[0]->entry_nanoseconds(entry); };
  const double work = alone.nanoseconds() - entering(dispatch);
  return {work + entering(dispatch), work + entering(reconfiguration), work + entering(none)};
}

Operator Use::at(const Fields& setting) const {
  Fields fields = op.given();
  for (const auto& [name, value] : setting) {
    if (open.contains(name)) fields[name] = value;
  }
  return Operator(op.kind(), std::move(fields), op.varying(), op.definition().where())
      .resolved(device);
}

TrialRunner::TrialRunner(Use use) : use_(std::move(use)), start_(use_.at({})) {
  const OperatorDefinition& definition = start_.definition();
  std::vector<Tensor> tensors = use_.contents;
  tensors.resize(definition.slots().size());
  for (const Slot* slot : definition.slots()) {
    Tensor& tensor = tensors[slot->position()];
    if (tensor) continue;
    tensor = slot->is_read() ? made_up_operand(definition, slot->type(), slot->position())
                             : Tensor::zeros(slot->type());
  }
  operands_ = start_.arguments(tensors, use_.values, definition.where());

  const auto run_start = [&] {
    written_at_start_ = fresh_arguments();
    start_nanoseconds_ = call(start_, written_at_start_);
  };
  // A setting may not bring a warning, unless the start has one too.
  const bool was_strict = std::exchange(options_.strict, true);
  if (refusal_of(run_start).empty()) return;
  options_.strict = was_strict;
  run_start();
}

std::vector<Argument> TrialRunner::fresh_arguments() const {
  std::vector<Argument> arguments = operands_;
  for (const Slot* slot : start_.definition().slots()) {
    if (slot->is_written()) arguments[slot->position()] = HostCall(operands_)[*slot].clone();
  }
  return arguments;
}

double TrialRunner::call(const Operator& op, const std::vector<Argument>& arguments) const {
  std::vector<Argument> passed = arguments;
  for (const Slot* slot : op.definition().slots()) {
    passed[slot->position()] = slot->device_form(HostCall(arguments)[*slot]);
  }
  LoadedOperator loaded(op, tiles_, options_);
  const std::array times = times_after_entries(
      loaded.run(HostCall(passed), op.definition().where()).predicted_nanoseconds);
  return std::inner_product(times.begin(), times.end(), use_.weights.begin(), 0.0);
}

void TrialRunner::check(const std::vector<Argument>& actual) {
  const OperatorDefinition& definition = start_.definition();
  const auto is_unchanged = [&](const Slot* slot) {
    if (!slot->is_written()) return true;
    const Shape used = shape_in_use(definition, *slot, HostCall(operands_));
    return corner_of(HostCall(actual)[*slot], used) ==
           corner_of(HostCall(written_at_start_)[*slot], used);
  };
  if (std::ranges::all_of(definition.slots(), is_unchanged)) return;
  if (use_.same_bits) reject(definition.where(), "it gives other bits than the start");

  if (expected_.empty()) {
    std::vector<Argument> expected = written_at_start_;
    if (const std::optional<Tolerance> own = start_.tolerance()) {
      expected = fresh_arguments();
      definition.reference(HostCall(expected));
      tolerance_ = *own;
    }
    if (tolerance_.bound) {
      // The inputs never change, and a bound can cost as much as the reference.
      tolerance_.bound = [compute = tolerance_.bound,
                          known = Tensor()](const std::vector<Tensor>& inputs) mutable {
        return known ? known : known = compute(inputs);
      };
    }
    expected_ = std::move(expected);
  }
  for (const Verdict& verdict :
       start_.judge(HostCall(operands_), HostCall(actual), HostCall(expected_), tolerance_)) {
    if (verdict) continue;
    fail(Kind::mismatch, definition.where(), "it gives other results: {}", verdict.detail);
  }
}

Trial TrialRunner::run(const Fields& setting) {
  Trial trial{setting};
  trial.refusal = refusal_of([&] {
    const std::vector<Argument> arguments = fresh_arguments();
    const double nanoseconds = call(use_.at(setting), arguments);
    check(arguments);
    trial.predicted_nanoseconds = nanoseconds;
  });
  return trial;
}

}  // namespace ironsand::tuning
